package config

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// MaxSize is the size of the largest config, in bytes. It leaves room in a ConfigMap for what is saved beside it.
const MaxSize = 900 << 10

// BuiltinText is the config that is used when none was ever given.
const BuiltinText = "# hedgerow's built-in config: no other was given.\nversion: 1\n"

// Builtin returns BuiltinText, parsed.
func Builtin() *Config {
	c, err := Parse([]byte(BuiltinText))
	if err != nil {
		panic(fmt.Sprintf("the built-in config is invalid: %v", err))
	}
	return c
}

// Parse reads a config.yaml. Its error is always an Errors.
func Parse(text []byte) (*Config, error) {
	var r report
	return r.result(readConfig(r.document(text)))
}

// document returns the root of the one YAML document in text. After an error, the root is absent.
func (r *report) document(text []byte) value {
	root := value{report: r, line: 1}
	if len(text) > MaxSize {
		root.fail("the config is larger than %d KiB; move what tenants share into profiles", MaxSize>>10)
		return root
	}
	switch docs, err := document.All(text); {
	case err != nil:
		r.add(Error{Line: err.Line, Message: explainSyntaxError(text, err)})
	case len(docs) == 0:
		root.fail(`the config is empty and is missing "version"; start it with "version: 1"`)
	case len(docs) > 1:
		root.line = docs[1].Root.Line
		root.fail(`a second YAML document starts here; a config is one document, so remove the "---" above`)
	default:
		return root.child(docs[0].Root, "", docs[0].Root.Line)
	}
	return root
}

// explainSyntaxError adds the likeliest fix to the YAML parser's message.
func explainSyntaxError(text []byte, err *document.Error) string {
	if err.PastLimit {
		return err.Cause + "; use profiles instead"
	}
	return fmt.Sprintf("not valid YAML: %s; %s", quote.Clip(err.Cause, 160), err.Advice(text))
}

// Keys lists the keys at the top of a config.
func Keys() []string {
	return []string{
		"version", "cluster", "profiles", "tenants", "meshes", "messaging", "notebooks", "connections", "rollout",
	}
}

func readConfig(root value) *Config {
	o := root.object(Keys()...)
	if root.present() {
		version := o.require("version", `add "version: 1"`)
		if text, ok := version.text("1"); ok && text != "1" {
			version.fail("%s is not a config version that this release supports; write 1", quoted(text))
		}
	}
	c := &Config{Cluster: readCluster(o.get("cluster"))}
	c.readProfiles(o.get("profiles"))
	c.readTenants(o.get("tenants"))
	for _, written := range root.report.copies {
		c.Copies = append(c.Copies, written.Copy)
	}
	slices.SortFunc(c.Copies, func(a, b Copy) int {
		return slices.Compare([]string{a.APIVersion, a.Kind, a.Name, a.From}, []string{b.APIVersion, b.Kind, b.Name, b.From})
	})
	c.Meshes = readNamed(o.get("meshes"), "mesh name", readMesh)
	presets := brokerPresets()
	c.Stacks = readNamed(o.get("messaging"), "stack name", func(e entry) *Stack { return readStack(e.value, presets) })
	c.Notebooks = readNotebooks(o.get("notebooks"))
	c.readConnections(o.get("connections"))
	c.Rollout = readRollout(o.get("rollout"))
	return c
}

func readCluster(v value) Cluster {
	o := v.object("exclude", "dns", "apiServer", "privateCIDRs", "backstop", "platform")
	dnsPorts := append(tcp(53), portRange(corev1.ProtocolUDP, 53, 53))
	c := Cluster{
		Exclude:   []string{"kube-*", "openshift-*"},
		DNS:       o.get("dns").rules(ruleKind{addresses: true, ports: dnsPorts}),
		APIServer: o.get("apiServer").rules(ruleKind{addresses: true, ports: tcp(443, 6443)}),
		Backstop:  o.get("backstop").boolean(false),
		Platforms: readPlatforms(o.get("platform")),
	}
	if exclude := o.get("exclude"); exclude.present() {
		c.Exclude = exclude.nonNullList().patterns(namePattern())
	}
	for _, item := range o.get("privateCIDRs").items() {
		c.PrivateCIDRs = append(c.PrivateCIDRs, item.prefix())
	}
	return c
}

func readPlatforms(v value) []platform.Name {
	items := v.nonEmptyItems("write auto, none or the platforms' names")
	if len(items) == 0 || len(items) == 1 && items[0].isKeyword("auto") {
		return nil
	}
	names := []platform.Name{}
	for _, item := range items {
		switch {
		case item.isKeyword("none") && len(items) == 1:
		case item.isKeyword("none", "auto"):
			item.fail("cannot be combined with other names, since a list replaces detection; write it alone")
		case len(items) == 1:
			names = append(names, oneOf(item, "", append(platform.Names(), "auto", "none")...))
		default:
			names = append(names, oneOf(item, "", platform.Names()...))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Excluded reports whether cluster.exclude matches the namespace. It does not know the daemon's own namespace.
func (c *Config) Excluded(namespace string) bool { return Matches(c.Cluster.Exclude, namespace) }

// Matches reports whether a name matches any in one of the config's lists of patterns.
func Matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // Parse has rejected malformed patterns.
		return matched
	})
}
