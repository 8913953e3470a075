package drift

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// written remembers how hedgerow last left each thing that it writes in a namespace. A thing is an owned object, or one
// label, annotation or condition of a shared one.
type written struct {
	seed maphash.Seed
	// owned and parts map a digest of a thing's name to a digest of its content.
	owned, parts map[uint64]uint64
	// complete means that owned has every object, so that any other was forged.
	complete bool
}

// undoes reports whether a change is needed only because someone has touched what hedgerow left.
func (w *written) undoes(change model.Change) bool {
	if !change.Kind.Owned() {
		return slices.ContainsFunc(w.changedParts(change), func(p part) bool {
			left, known := w.parts[p.name]
			return known && left != p.before
		})
	}
	left, known := w.owned[w.name(change.Ref(), "")]
	if change.Verb == model.Delete {
		// Copies may have been listed only now.
		return !known && w.complete && change.Kind.Info().Ownership != resource.AsCopy
	}
	return known && left == w.digest(change.Kind, change.After)
}

// add takes in a change that was made.
func (w *written) add(change model.Change) {
	switch name := w.name(change.Ref(), ""); {
	case !change.Kind.Owned():
		for _, p := range w.changedParts(change) {
			w.parts[p.name] = p.after
		}
	case change.Verb != model.Delete:
		w.owned[name] = w.digest(change.Kind, change.After)
	case !change.Kind.Typed() || w.owned[name] == w.digest(change.Kind, change.Before):
		// One that was tampered with past updating is deleted to be made again, and that is a repair.
		delete(w.owned, name)
	}
}

// Converged takes the owned objects of a namespace with nothing left to do as hedgerow's own work.
func (w *written) Converged(objects []resource.Item) {
	if w.complete && len(w.owned) == len(objects) {
		return
	}
	w.owned, w.complete = make(map[uint64]uint64, len(objects)), true
	for _, owned := range objects {
		w.owned[w.name(owned.Ref(), "")] = w.digest(owned.Kind, owned.Object)
	}
}

// part is a label, an annotation or a condition that a change sets or removes, all in digests. Absent is zero.
type part struct{ name, before, after uint64 }

func (w *written) changedParts(change model.Change) []part {
	if change.Before == nil || change.After == nil {
		return nil
	}
	before, after := partsOf(change.Verb, change.Before), partsOf(change.Verb, change.After)
	digest := func(parts map[string]string, key string) uint64 {
		if value, present := parts[key]; present {
			return maphash.String(w.seed, value)
		}
		return 0
	}
	var changed []part
	for _, keys := range []map[string]string{before, after} {
		for key := range keys {
			if p := (part{w.name(change.Ref(), key), digest(before, key), digest(after, key)}); p.before != p.after {
				changed = append(changed, p)
			}
		}
	}
	return changed
}

// partsOf gives what a verb can write of a shared object. A manifest that is applied lacks others' keys, and its
// workload is only polled, so it has none.
func partsOf(verb model.Verb, obj resource.Object) map[string]string {
	parts := map[string]string{}
	switch verb {
	case model.Report:
		for _, c := range obj.(*corev1.Namespace).Status.Conditions {
			parts["condition "+string(c.Type)] = string(c.Status) + " " + c.Reason + " " + c.Message
		}
	case model.Patch:
		maps.Copy(parts, obj.GetLabels())
		for key, value := range obj.GetAnnotations() {
			parts["annotation "+key] = value
		}
	}
	return parts
}

func (w *written) name(ref resource.Ref, key string) uint64 {
	return maphash.Comparable(w.seed, struct {
		resource.Ref
		key string
	}{ref, key})
}

// digest sums up what hedgerow decides of an owned object: its content, its own labels, which of it is from a budget,
// and what metadata it has from a source.
func (w *written) digest(kind resource.Kind, obj resource.Object) uint64 {
	var hash maphash.Hash
	hash.SetSeed(w.seed)
	for _, key := range slices.Sorted(maps.Keys(obj.GetLabels())) {
		if labels.IsOwn(key) {
			hash.WriteString(key + "=" + obj.GetLabels()[key] + ",")
		}
	}
	annotations := obj.GetAnnotations()
	hash.WriteString(annotations[resource.SourceAnnotation] + "," + annotations[labels.Budget])
	for key := range strings.FieldsSeq(annotations[resource.CopiedKeysAnnotation]) {
		hash.WriteString("," + key + "=" + resource.Label(obj, key) + "=" + annotations[key])
	}
	hash.Write(kind.Encode(obj))
	return hash.Sum64()
}
