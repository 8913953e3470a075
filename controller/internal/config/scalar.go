package config

import (
	"net/netip"
	"path"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

// text returns a scalar as it was written, whatever type YAML would give it, so 1.20, 007 and no stay what they are.
func (v value) text(want string) (string, bool) {
	switch {
	case !v.present():
		return "", false
	case strings.HasPrefix(v.node.Tag, "!") && !strings.HasPrefix(v.node.Tag, "!!"):
		v.fail(`YAML reads %s as a tag; put a value that starts with "!" in quotes`, quoted(v.node.Tag))
		return "", false
	case v.null() || !v.is(yaml.ScalarNode):
		v.mismatch(want)
		return "", false
	}
	return strings.TrimSpace(v.node.Value), true
}

func (v value) boolean(fallback bool) bool { return ptr.Deref(v.optionalBoolean(), fallback) }

func (v value) optionalBoolean() *bool {
	switch _, ok := v.text("true or false"); {
	case !ok:
	case v.isKeyword("true", "yes", "on"):
		return new(true)
	case v.isKeyword("false", "no", "off"):
		return new(false)
	default:
		v.mismatch("true or false")
	}
	return nil
}

// oneOf reads one of the choices, ignoring case.
func oneOf[T ~string](v value, fallback T, choices ...T) T {
	if !v.present() {
		return fallback
	}
	words := make([]string, len(choices))
	for i, choice := range choices {
		if words[i] = string(choice); v.isKeyword(words[i]) {
			return choice
		}
	}
	want := "one of " + strings.Join(words, ", ")
	if text, ok := v.text(want); ok {
		v.fail("%s is not known%s; write %s", quoted(text), v.hint(text, words), want)
	}
	return fallback
}

// syntax is the form that a kind of name must have.
type syntax struct {
	what  string
	rule  string
	valid func(string) bool
}

func passes(check func(string) []string) func(string) bool {
	return func(s string) bool { return s != "" && len(check(s)) == 0 }
}

func dnsLabel(what string) syntax {
	return syntax{what, `at most 63 lower-case letters, digits and "-", with a letter or digit at each end`,
		passes(validation.IsDNS1123Label)}
}

func namespaceName() syntax { return dnsLabel("namespace name") }

func objectName(what string) syntax {
	return syntax{what, `at most 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end`,
		passes(validation.IsDNS1123Subdomain)}
}

// labelName is the syntax of a name that is used as a label's value.
func labelName(what string) syntax {
	return syntax{what, `at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`,
		passes(validation.IsValidLabelValue)}
}

func labelValue() syntax {
	s := labelName("label value")
	s.valid = func(text string) bool { return len(validation.IsValidLabelValue(text)) == 0 }
	return s
}

func labelKey() syntax {
	return syntax{"label key", `an optional "domain/" and then ` + labelName("").rule,
		passes(validation.IsQualifiedName)}
}

func namePattern() syntax {
	return syntax{"name pattern", `one lower-case name for each list item, with "*", "?" or "[a-z]" as wildcards`,
		func(s string) bool {
			if s == "" || len(s) > 253 || strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-.*?[]^") != "" {
				return false
			}
			_, err := path.Match(s, "")
			return err == nil
		}}
}

func keyPattern() syntax {
	return syntax{"key pattern", `the key of a label or an annotation, with "*" as a wildcard, such as example.com/*`,
		func(s string) bool { return labelKey().valid(strings.ReplaceAll(s, "*", "x")) }}
}

func subjectName(what string) syntax {
	return syntax{what, "one line of text", func(s string) bool {
		return s != "" && !strings.ContainsFunc(s, unicode.IsControl)
	}}
}

func roleName() syntax {
	return syntax{"ClusterRole name", `a name without "/" or "%"`, func(s string) bool {
		return subjectName("").valid(s) && s != "." && s != ".." && !strings.ContainsAny(s, "/%")
	}}
}

// check reports text, which was found at v, unless it has the syntax.
func (s syntax) check(v value, text string) bool {
	if s.valid(text) {
		return true
	}
	v.fail("%s is not a valid %s; use %s", quoted(text), s.what, s.rule)
	return false
}

// name reads a name. It is empty when absent or wrong.
func (v value) name(s syntax) string {
	if text, ok := v.text("one " + s.what); ok && s.check(v, text) {
		return text
	}
	return ""
}

func names(items []value, s syntax) []string {
	var all []string
	for _, item := range items {
		all = append(all, item.name(s))
	}
	return all
}

// qualifiedName reads name or namespace/name.
func (v value) qualifiedName(namespaces, s syntax, usualNamespace string) ObjectName {
	text, ok := v.text("name or namespace/name")
	if !ok {
		return ObjectName{}
	}
	result := ObjectName{Namespace: usualNamespace, Name: text}
	if namespace, name, qualified := strings.Cut(text, "/"); qualified {
		result = ObjectName{Namespace: namespace, Name: name}
		namespaces.check(v, namespace)
	}
	s.check(v, result.Name)
	return result
}

// maxPatterns bounds a list that every name is compared with.
const maxPatterns = 200

func (v value) patterns(s syntax) []string {
	items := v.items()
	if len(items) > maxPatterns {
		v.fail("has %d patterns, and at most %d are allowed; use wildcards", len(items), maxPatterns)
		return nil
	}
	return names(items, s)
}

// prefix reads a CIDR, or a bare address as that host.
func (v value) prefix() netip.Prefix {
	text, ok := v.text("an IP address or a CIDR")
	if !ok {
		return netip.Prefix{}
	}
	prefix, err := netip.ParsePrefix(text)
	if addr, addrErr := netip.ParseAddr(text); addrErr == nil && addr.Zone() == "" {
		prefix, err = netip.PrefixFrom(addr, addr.BitLen()), nil
	}
	switch addr := prefix.Addr(); {
	case err != nil:
		v.fail("%s is not an IP address or a CIDR; write one such as 10.0.0.0/8 or fd00::/8, with no leading zeros",
			quoted(text))
	case addr.Is4In6():
		v.fail("%s is an IPv4-mapped address, which Kubernetes rejects; write it as IPv4 (%s)",
			quoted(text), addr.Unmap())
	case prefix != prefix.Masked():
		v.fail("%s has host bits set; write %s for the network or %s for the one host",
			quoted(text), prefix.Masked(), netip.PrefixFrom(addr, addr.BitLen()))
	}
	return prefix
}

func sortedSet(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }
