package mesh

import (
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// changeNetwork asks OpenShift's SDN controller to change a NetNamespace. The controller removes it when it is done,
	// but also when it has done nothing, so only the netid tells.
	changeNetwork = "pod.network.openshift.io/multitenant.change-network"
	isolateAction = "isolate"
	joinPrefix    = "join:"

	// sdnPatience is how long the controller may take before that is a failure, and sdnRetry how long after a request
	// that came to nothing it is asked again.
	sdnPatience = 15 * time.Second
	sdnRetry    = 30 * time.Second
)

// request is what hedgerow last asked of the SDN controller. It is stored on the NetNamespace, in labels.Applied.
type request struct {
	Action string `json:"action"`
	// From is the netid at that time.
	From int64     `json:"from"`
	At   time.Time `json:"at"`
}

// netNamespace is an OpenShift NetNamespace.
type netNamespace struct {
	*unstructured.Unstructured
	id    int64
	asked request
}

func (m membership) netNamespace(name string) (n netNamespace, found bool) {
	n.Unstructured, found = m.in.Cluster.Get(resource.Ref{Kind: NetNamespace, Name: name}).(*unstructured.Unstructured)
	if found {
		n.id, found, _ = unstructured.NestedInt64(n.Object, "netid")
		// A record that cannot be read is none, and the request is made anew.
		_ = json.Unmarshal([]byte(n.GetAnnotations()[labels.Applied]), &n.asked)
	}
	return n, found
}

// joinNetwork gives the namespace the control plane's netid, and reports whether it has it.
func (m membership) joinNetwork() bool {
	if !m.Needs(m.in, NetNamespace, "networkMode multitenant") {
		return false
	}
	own, ownFound := m.netNamespace(m.in.Namespace.Name)
	target, targetFound := m.netNamespace(m.mesh.Namespace)
	action := joinPrefix + m.mesh.Namespace
	switch {
	case !targetFound:
		m.Fail(model.ControlPlaneNotReady, "there is no NetNamespace %s to join; check that the namespace exists, and "+
			"that OpenShift's SDN controller runs", m.mesh.Namespace)
	case !ownFound:
		m.await(m.in.Namespace.CreationTimestamp.Time, "made no NetNamespace for this namespace")
	case own.id != target.id || own.GetAnnotations()[changeNetwork] == isolateAction:
		m.ask(own, action)
	default:
		if own.asked.Action != action {
			// Someone else joined it. The record is what gets it isolated when it leaves.
			m.annotate(own, &request{Action: action, From: own.id, At: m.in.Now}, "")
		}
		return true
	}
	return false
}

// isolateNetwork undoes joinNetwork, if that was done, and reports whether nothing is left to do.
func (m membership) isolateNetwork() bool {
	if m.current != "" && !m.Knows(m.in, NetNamespace, "undoing networkMode multitenant") {
		return false
	}
	own, found := m.netNamespace(m.in.Namespace.Name)
	switch {
	case !found || own.asked.Action == "":
		return true
	case m.apart(own), OpenShift(m.in.Cluster).notMultitenant():
		// Under another plugin the netid means nothing, and nobody would act on a request.
		m.annotate(own, nil, "")
	default:
		m.ask(own, isolateAction)
	}
	return false
}

// apart reports whether the namespace is in no network that hedgerow has joined it to.
func (m membership) apart(own netNamespace) bool {
	controlPlane, askedToJoin := strings.CutPrefix(own.asked.Action, joinPrefix)
	switch moved := own.id != own.asked.From; {
	case !askedToJoin:
		return moved
	case !moved:
		// The request came to nothing, but a member may still be in the network of the mesh that it was to leave.
		return m.current == ""
	}
	target, found := m.netNamespace(controlPlane)
	return found && own.id != target.id
}

// ask requests an action of the SDN controller, or says how the request stands. It never waits.
func (m membership) ask(own netNamespace, action string) {
	switch retry := own.asked.At.Add(sdnRetry).Sub(m.in.Now); {
	case own.asked.Action == action && own.GetAnnotations()[changeNetwork] == action:
		m.await(own.asked.At, "not acted on "+changeNetwork+"="+action)
	case own.asked.Action == action && own.id == own.asked.From && retry > 0:
		m.Fail(model.WriteFailed, "OpenShift's SDN controller took %s=%s and left the netid as it was; check that it "+
			"runs the plugin %s, or change networkMode in the config", changeNetwork, action, multitenantPlugin)
		m.RequeueAfter(retry)
	default:
		m.annotate(own, &request{Action: action, From: own.id, At: m.in.Now}, action)
	}
}

func (m membership) await(since time.Time, omission string) {
	if left := since.Add(sdnPatience).Sub(m.in.Now); left > 0 {
		m.Pending = true
		m.RequeueAfter(left)
		return
	}
	m.Fail(model.WriteFailed, "OpenShift's SDN controller has %s; see its log", omission)
}

// annotate sets the record and the request on a NetNamespace. Either may be empty, which removes it.
func (m membership) annotate(own netNamespace, asked *request, action string) {
	annotations := k8slabels.Merge(nil, own.GetAnnotations())
	if delete(annotations, labels.Applied); asked != nil {
		asked.At = asked.At.UTC().Truncate(time.Second)
		record, _ := json.Marshal(asked) // The type holds nothing that JSON cannot.
		annotations[labels.Applied] = string(record)
	}
	if delete(annotations, changeNetwork); action != "" {
		annotations[changeNetwork] = action
	}
	after := own.DeepCopy()
	after.SetAnnotations(annotations)
	m.Edits = append(m.Edits, model.Change{
		Verb: model.Patch, Kind: NetNamespace, Before: own.Unstructured, After: after,
	})
}
