package config

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
)

// BuiltinText is the config that serves when none was ever given.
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

func readConfig(root value) *Config {
	o := root.object("version", "cluster", "profiles", "tenants", "meshes", "messaging", "notebooks")
	if root.present() {
		version := o.require("version", `add "version: 1"`)
		if text, ok := version.text("1"); ok && text != "1" {
			version.fail("%s is not a version that this release reads; write 1", quote(text))
		}
	}
	c := &Config{Cluster: readCluster(o.get("cluster"))}
	c.readProfiles(o.get("profiles"))
	c.readTenants(o.get("tenants"))
	c.Meshes = readMeshes(o.get("meshes"))
	c.Stacks = readStacks(o.get("messaging"))
	c.Notebooks = readNotebooks(o.get("notebooks"))
	return c
}

func readCluster(v value) Cluster {
	o := v.object("exclude", "dns", "apiServer", "privateCIDRs", "platform")
	dnsPorts := append(tcp(53), portRange(corev1.ProtocolUDP, 53, 53))
	c := Cluster{
		Exclude:   []string{"kube-*", "openshift-*"},
		DNS:       o.get("dns").rules(ruleKind{addresses: true, ports: dnsPorts}),
		APIServer: o.get("apiServer").rules(ruleKind{addresses: true, ports: tcp(443, 6443)}),
		Platforms: readPlatforms(o.get("platform")),
	}
	if exclude := o.get("exclude"); exclude.present() {
		c.Exclude = exclude.writtenList().patterns(namePattern())
	}
	for _, item := range o.get("privateCIDRs").items() {
		c.PrivateCIDRs = append(c.PrivateCIDRs, item.prefix())
	}
	return c
}

func readPlatforms(v value) []platform.Name {
	items := v.someItems("write auto, none or the platforms' names")
	if len(items) == 0 || len(items) == 1 && items[0].says("auto") {
		return nil
	}
	names := []platform.Name{}
	for _, item := range items {
		switch {
		case item.says("none") && len(items) == 1:
		case item.says("none"), item.says("auto"):
			item.fail("cannot stand beside other names, since a list replaces what is detected; write it alone")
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
func (c *Config) Excluded(namespace string) bool {
	return slices.ContainsFunc(c.Cluster.Exclude, func(pattern string) bool {
		matched, err := path.Match(pattern, namespace)
		return err == nil && matched
	})
}
