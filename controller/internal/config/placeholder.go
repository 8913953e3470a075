package config

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/labels"
)

const (
	tenantPlaceholder    = "${tenant}"
	namespacePlaceholder = "${namespace}"
)

// maxAnnotations bounds a profile's annotations, in bytes. Each is on the Namespace twice: as itself, and on record.
const maxAnnotations = 8 << 10

var placeholder = regexp.MustCompile(`\$\{[^}]*\}?`)

// Fill puts a tenant's name and a namespace's in the place of ${tenant} and ${namespace}.
func Fill(text, tenant, namespace string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, tenantPlaceholder, tenant), namespacePlaceholder, namespace)
}

// checkPlaceholders reports whether every ${…} in a value is known.
func (v value) checkPlaceholders() bool {
	known := []string{tenantPlaceholder, namespacePlaceholder}
	for _, found := range placeholder.FindAllString(v.node.Value, -1) {
		if !slices.Contains(known, found) {
			v.fail("%s is not known%s; write %s", quoted(found), v.hint(found, known), strings.Join(known, " or "))
			return false
		}
	}
	return true
}

// filled gives the syntax of a name that has it once its placeholders are filled in.
func (s syntax) filled() syntax {
	plain := s.valid
	s.valid = func(text string) bool { return plain(Fill(text, "x", "x")) }
	return s
}

func (v value) namespaceAnnotations() patch[string, string] {
	return readPatch[string](v, entry.isNamespaceAnnotation, func(e entry) string {
		if _, ok := e.text("the annotation's value, as text"); !ok || !e.checkPlaceholders() {
			return ""
		}
		return e.node.Value
	})
}

func (e entry) isNamespaceAnnotation() bool {
	key := labelKey()
	key.what = "annotation key"
	switch {
	case !key.check(e.value, e.key):
	case labels.IsOwn(e.key):
		e.fail("is one of hedgerow's own annotations; set it on the Namespace instead")
	case e.key == corev1.LastAppliedConfigAnnotation:
		e.fail("is set by kubectl; remove it")
	default:
		return true
	}
	return false
}

func annotationsSize(annotations map[string]string) (size int) {
	for key, value := range annotations {
		size += len(key) + len(value)
	}
	return size
}
