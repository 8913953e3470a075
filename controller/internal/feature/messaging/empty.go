package messaging

import (
	"slices"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// emptyPoll is how often pods are read again while a fence selects none of them.
const emptyPoll = 30 * time.Second

// reportEmptyFences warns of each fence that selects none of the pods that are here, since its broker may be among them
// under other labels. A namespace with no pods has nothing to protect yet, and is looked at again on a resync.
func (h home) reportEmptyFences() {
	if h.stack.Workloads != "" {
		return // Manifests whose pods the fence would not select are refused.
	}
	var due []config.Broker
	for _, broker := range h.stack.Brokers {
		record, _ := h.in.Applied.Fence(fenceName(broker))
		if end := record.Since.Add(h.in.Grace); h.in.Grace > 0 && end.After(h.in.Now) {
			h.RequeueAfter(end.Sub(h.in.Now))
		} else if !h.in.LastLook.After(end) {
			due = append(due, broker)
		}
	}
	if len(due) == 0 {
		return
	}
	// A failed read finds no pod, and so costs no more than the warning.
	answer, _ := h.in.Read(model.Read{Kind: resource.Pod, Namespace: h.in.Namespace.Name, Advisory: true})
	h.Looked = answer.Err == nil
	for _, broker := range due {
		fenced := model.Selecting(broker.Pods)
		selected := func(pod resource.Object) bool { return selector.Matches(fenced, pod.GetLabels()) }
		if len(answer.Objects) > 0 && !slices.ContainsFunc(answer.Objects, selected) {
			h.Warn(model.FenceEmpty, "the fence of broker %s selects none of the pods here, because none has %s; if the "+
				"broker is running, it is not protected: correct its podSelector in the config", broker.Name,
				selector.String(fenced))
			h.RequeueAfter(emptyPoll)
			h.Looked = false
		}
	}
}
