//go:build unix

// Command offline measures reach and plan on generated manifests, against the time that it takes to decode them. Each
// run is a process of its own, so that its CPU time and peak memory are known. It exits with 1 if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The targets, as multiples.
const (
	reachTarget    = 1.5 // of decoding
	planTarget     = 3   // of decoding
	evidenceTarget = 1.5 // of a plan with no evidence
	growthTarget   = 12  // for ten times the namespaces
)

// planMemory is the most that plan may take for the large cluster, in MiB.
const planMemory = 1024

func main() {
	binary := flag.String("hedgerow", "bin/hedgerow", "the `program` to measure")
	namespaces := flag.Int("namespaces", 1000, "the size of the small cluster; the large one has ten times as many")
	runs := flag.Int("runs", 3, "how often to run each command; the median counts")
	dir := flag.String("decode", "", "only decode the manifests in this `directory`")
	records := flag.Int("records", 1_000_000, "the size of the flow log")
	onlyFlows := flag.Bool("flows", false, "measure only the flow log")
	onlyCrowded := flag.Bool("crowded", false, "measure only the namespace with many workloads")
	log := flag.String("decode-flows", "", "only decode the flow log in this `file`")
	flag.Parse()
	var err error
	switch {
	case *dir != "":
		err = decode(*dir)
	case *log != "":
		err = decodeFlows(*log)
	case *records < 20*flowNamespaces*workloads:
		err = fmt.Errorf("use at least %d records, so that each connection has one", 20*flowNamespaces*workloads)
	case *runs < 1 || *namespaces < 1 || *namespaces%tenantSize != 0:
		err = fmt.Errorf("use at least 1 run, and a multiple of %d namespaces", tenantSize)
	default:
		err = run(*binary, *runs, func(b bench) error {
			switch {
			case *onlyFlows:
				return b.flows(*records)
			case *onlyCrowded:
				return b.crowded()
			}
			return errors.Join(b.clusters(*namespaces), b.crowded(), b.flows(*records))
		})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "offline:", err)
		os.Exit(1)
	}
}

// cost is in seconds and MiB, and its output in KiB.
type cost struct{ wall, cpu, memory, output float64 }

// costs are those of the commands on one cluster.
type costs struct{ decode, reach, plan, bare cost }

// A bench is what all measurements share.
type bench struct {
	// binary is hedgerow, and self is this program, which is the yardstick.
	binary, self string
	// dir is for the inputs, and changed is the file of changedConfig.
	dir, changed string
	runs         int
}

func run(binary string, runs int, measure func(bench) error) error {
	dir, err := os.MkdirTemp("", "hedgerow-offline-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	b := bench{binary: binary, self: self, dir: dir, changed: filepath.Join(dir, "changed.yaml"), runs: runs}
	if err := errors.Join(err, os.WriteFile(b.changed, []byte(changedConfig), 0o600)); err != nil {
		return err
	}
	return measure(b)
}

func (b bench) clusters(namespaces int) error {
	printHeading("namespaces")
	var small, large costs
	onSmall, errSmall := b.commandsOn(namespaces, &small)
	onLarge, errLarge := b.commandsOn(10*namespaces, &large)
	if err := errors.Join(errSmall, errLarge); err != nil {
		return err
	}
	if err := b.measureInTurn(append(onSmall, onLarge...)); err != nil {
		return err
	}
	fmt.Println()
	met := []bool{
		compare("reach / decode", small.reach, small.decode, reachTarget, false),
		compare("plan / decode", small.plan, small.decode, planTarget, false),
		compare("plan / bare plan", small.plan, small.bare, evidenceTarget, false),
		compare("reach, large / small", large.reach, small.reach, growthTarget, true),
		compare("plan, large / small", large.plan, small.plan, growthTarget, true),
	}
	if large.plan.memory > planMemory {
		return fmt.Errorf("plan took %.0f MiB, and the target is %d", large.plan.memory, planMemory)
	}
	if slices.Contains(met, false) {
		return errors.New("a target was missed")
	}
	return nil
}

func compare(title string, a, b cost, target float64, memoryCounts bool) bool {
	wall, cpu, memory := a.wall/b.wall, a.cpu/b.cpu, a.memory/b.memory
	met := max(wall, cpu) <= target && (!memoryCounts || memory <= target)
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	fmt.Printf("%-21s wall %5.2f  CPU %5.2f  memory %5.2f  target %.3g: %s\n", title, wall, cpu, memory, target, verdict)
	return met
}

// A command must give its answer, so that a quick failure does not pass for speed.
type command struct {
	size   int
	name   string
	args   []string
	code   int
	answer string
	median *cost
}

// commandsOn writes a cluster, and gives the commands that fill in its costs.
func (b bench) commandsOn(namespaces int, all *costs) ([]command, error) {
	dir := filepath.Join(b.dir, fmt.Sprint(namespaces))
	err := errors.Join(writeCluster(dir, namespaces, strings.NewReplacer()),
		writeCluster(dir+"-bare", namespaces, withoutEvidence()))
	// Each workload loses the internet and the rest of its tenant, and Prometheus gains one in each namespace.
	cut := namespaces * workloads * (1 + (tenantSize-1)*workloads)
	summary := fmt.Sprintf("Connections: %d cut, %d opened.", cut, namespaces)
	// All but the tenant's first namespace call into that one.
	broken := namespaces / tenantSize * (tenantSize - 1) * workloads
	return []command{
		{namespaces, "decode", []string{b.self, "-decode", dir}, 0,
			fmt.Sprint(objectsIn(namespaces), " objects"), &all.decode},
		{namespaces, "reach", []string{b.binary, "reach", "-f", dir, "ns-0/app-0", "ns-1/app-1", "--port", "8080"}, 0,
			"hedgerow-tenant-ingress", &all.reach},
		{namespaces, "plan", []string{b.binary, "plan", "-f", dir, "--config", b.changed}, 1,
			fmt.Sprintf("%s Needed connections: %d broken.", summary, broken), &all.plan},
		{namespaces, "bare", []string{b.binary, "plan", "-f", dir + "-bare", "--config", b.changed}, 1,
			summary + "\n", &all.bare},
	}, err
}

func printHeading(size string) {
	fmt.Printf("\n%10s  %-7s %8s %8s %9s %11s\n", size, "command", "wall s", "CPU s", "peak MiB", "output KiB")
}

// measureInTurn has the commands take turns, so that a busy spell of the machine falls on them all.
func (b bench) measureInTurn(commands []command) error {
	samples := make([][]cost, len(commands))
	for range b.runs {
		for i, c := range commands {
			sample, err := c.measure()
			if err != nil {
				return err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	for i, c := range commands {
		m := median(samples[i])
		*c.median = m
		fmt.Printf("%10d  %-7s %8.2f %8.2f %9.0f %11.1f\n", c.size, c.name, m.wall, m.cpu, m.memory, m.output)
	}
	return nil
}

func (c command) measure() (cost, error) {
	cmd := exec.CommandContext(context.Background(), c.args[0], c.args[1:]...)
	started := time.Now()
	output, err := cmd.CombinedOutput()
	wall, state := time.Since(started), cmd.ProcessState
	if state == nil {
		return cost{}, err
	}
	if state.ExitCode() != c.code || !strings.Contains(string(output), c.answer) {
		return cost{}, fmt.Errorf("%s: want exit code %d and %q, got %d and:\n%s",
			c.name, c.code, c.answer, state.ExitCode(), output)
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
	if runtime.GOOS == "darwin" {
		peak /= 1 << 10 // It counts bytes, where the others count KiB.
	}
	cpu := state.UserTime() + state.SystemTime()
	return cost{wall.Seconds(), cpu.Seconds(), peak, float64(len(output)) / (1 << 10)}, nil
}

func median(samples []cost) cost {
	middle := func(field func(cost) float64) float64 {
		var values []float64
		for _, sample := range samples {
			values = append(values, field(sample))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return cost{
		middle(func(c cost) float64 { return c.wall }),
		middle(func(c cost) float64 { return c.cpu }),
		middle(func(c cost) float64 { return c.memory }),
		middle(func(c cost) float64 { return c.output }),
	}
}
