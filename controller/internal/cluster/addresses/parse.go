package addresses

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Parse reads stored addresses. It refuses those that Discover could not have found, since the API server would refuse
// every policy that names one.
func Parse(text string) ([]Known, error) {
	var known []Known
	if err := json.Unmarshal([]byte(text), &known); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(known, func(k Known) bool { return !k.valid() }); i >= 0 {
		return nil, fmt.Errorf("entry %d is not a port of a host, or of pods", i+1)
	}
	return known, nil
}

func (a Address) valid() bool {
	faults := validation.IsValidPortNum(int(a.Port.IntVal))
	if a.Port.Type == intstr.String {
		faults = validation.IsValidPortName(a.Port.StrVal)
	}
	if !a.IP.IsValid() {
		faults = append(faults, validation.IsDNS1123Label(a.Namespace)...)
	}
	protocols := []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}
	return len(faults) == 0 && slices.Contains(protocols, a.Protocol) && a.IP.Zone() == "" && !a.IP.Is4In6()
}
