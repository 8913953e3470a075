package flowlog

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// whisker reads the flows of Calico's Whisker. A record sums the connections of like pods, and has no address.
type whisker struct{}

type whiskerFlow struct {
	Start           time.Time `json:"start_time"`
	End             time.Time `json:"end_time"`
	Action          string    `json:"action"`
	Reporter        string    `json:"reporter"`
	SourceName      string    `json:"source_name"`
	SourceNamespace string    `json:"source_namespace"`
	SourceLabels    string    `json:"source_labels"`
	DestName        string    `json:"dest_name"`
	DestNamespace   string    `json:"dest_namespace"`
	DestLabels      string    `json:"dest_labels"`
	DestPort        uint16    `json:"dest_port"`
	Protocol        string    `json:"protocol"`
}

func (whisker) read(text []byte, to *file) bool {
	var f whiskerFlow
	err := json.Unmarshal(text, &f)
	// Calico Enterprise's logs have these names too, but call the protocol otherwise.
	if f.SourceName == "" || f.DestName == "" || f.Protocol == "" {
		return false
	}
	r := Record{
		Format: Whisker, Time: cmp.Or(f.End, f.Start), Direction: Request,
		Source:      whiskerEnd(f.SourceNamespace, f.SourceName, f.SourceLabels),
		Destination: whiskerEnd(f.DestNamespace, f.DestName, f.DestLabels),
		Protocol:    protocolNamed(f.Protocol), DestinationPort: f.DestPort,
	}
	switch {
	case f.Action == "Deny":
		r.Verdict = Dropped
	case f.Action == "Allow" && f.Reporter == "Dst":
		r.Verdict = Arrived
	case f.Action == "Allow":
		r.Verdict = Sent
	}
	to.add(r, err)
	return true
}

func whiskerEnd(namespace, name, labels string) End {
	switch {
	case name == "PUBLIC NETWORK":
		return End{Role: Internet, Name: name}
	case namespace == "-" || namespace == "" || namespace == "Global":
		return End{Role: Opaque, Name: name}
	}
	end := End{Namespace: namespace, Labels: strings.ReplaceAll(labels, " | ", ",")}
	if prefix, summed := strings.CutSuffix(name, "*"); summed {
		end.GenerateName = prefix
	} else {
		end.Pod = name
	}
	return end
}
