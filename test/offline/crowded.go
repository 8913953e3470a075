//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// crowdedTarget is how much faster than its output a command's cost may grow.
const crowdedTarget = 1.5

// guarded gives a workload a Service, and a policy that admits only the workload before it.
const guarded = `---
apiVersion: v1
kind: Service
metadata: {name: app-%[1]d, namespace: ns-0}
spec: {selector: {app: app-%[1]d}, ports: [{name: http, port: 80, targetPort: http}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: app-%[1]d, namespace: ns-0}
spec:
  podSelector: {matchLabels: {app: app-%[1]d}}
  ingress: [{from: [{podSelector: {matchLabels: {app: app-%[2]d}}}], ports: [{port: 8080}]}]
`

// crowded measures map and plan on one namespace with more and more workloads, each with a policy of its own.
func (b bench) crowded() error {
	printHeading("workloads")
	sizes := []int{50, 500, 5000}
	maps, plans := make([]cost, len(sizes)), make([]cost, len(sizes))
	for i, size := range sizes {
		text := []byte(system)
		for k := range size {
			text = fmt.Appendf(text, deployment, "ns-0", fmt.Sprint("app-", k), "ns-0")
			text = fmt.Appendf(text, guarded, k, (k+size-1)%size)
		}
		file := filepath.Join(b.dir, "crowded.yaml")
		if err := os.WriteFile(file, text, 0o600); err != nil {
			return err
		}
		// The tenant's walls let every workload reach all the others, and not only the next.
		err := b.measureInTurn([]command{
			{size, "map", []string{b.binary, "map", "-f", file, "ns-0"}, 0, fmt.Sprint("ns-0/app-", size-1), &maps[i]},
			{size, "plan", []string{b.binary, "plan", "-f", file, "--label", "ns-0:hedgerow.dev/tenant=acme", "--all"}, 1,
				fmt.Sprintf(", %d opened.", size*size), &plans[i]},
		})
		if err != nil {
			return err
		}
	}
	fmt.Println()
	var met []bool
	for i := 1; i < len(sizes); i++ {
		grown := func(name string, large, small cost) bool {
			title := fmt.Sprintf("%s, %d / %d", name, sizes[i], sizes[i-1])
			return compare(title, large, small, crowdedTarget*large.output/small.output, true)
		}
		met = append(met, grown("map", maps[i], maps[i-1]), grown("plan", plans[i], plans[i-1]))
	}
	if slices.Contains(met, false) {
		return errors.New("a command's cost grew faster than its output")
	}
	return nil
}
