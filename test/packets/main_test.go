//go:build packets && linux

// Package packets sends real packets between network namespaces, under an enforcer that is not ours, and compares what
// arrives with what the policies are meant to allow and with what controller/reach says. Run it with
// `make test-packets`, or with `make test-brokers` for real message brokers.
//
// The process moves into a new network namespace, the node, before it does anything to a network. No namespace has a
// name or a mount, so the kernel removes them all, with their links and rules, however the process ends.
package packets

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"hedgerow.dev/hedgerow/test/internal/child"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

const (
	// nodeEnv is set once the process is in the node.
	nodeEnv = "HEDGEROW_PACKETS_NODE"
	// queueNumber is the netfilter queue that test/tools/enforcer reads.
	queueNumber = "100"
)

func TestMain(m *testing.M) {
	flag.Parse()
	prepare := enterNode
	if os.Getenv(nodeEnv) != "" {
		prepare = setUpNode
	}
	if err := prepare(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

// prepareMachine installs the network tools that are missing, where there is apt-get. None of them is a service.
func prepareMachine(ctx context.Context) error {
	if os.Geteuid() != 0 {
		return errors.New("the packet tests make network namespaces, which needs root: run them as root")
	}
	var missing []string
	for _, need := range []struct{ program, pkg string }{
		{"ip", "iproute2"}, {"iptables", "iptables"}, {"conntrack", "conntrack"}, {"dnsmasq", "dnsmasq-base"},
		{"mount", "mount"},
	} {
		if _, err := exec.LookPath(need.program); err != nil {
			missing = append(missing, need.pkg)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	list := strings.Join(missing, " ")
	if _, err := exec.LookPath("apt-get"); err != nil {
		return fmt.Errorf("the packet tests need programs that are not on the PATH: install the packages %s", list)
	}
	fmt.Fprintf(os.Stderr, "Installing the packages %s.\n", list)
	return child.Check(ctx, exec.Command("sh", "-c",
		"apt-get update -qq && apt-get install -qq --no-install-recommends "+list))
}

// download fetches all that the tests will build or run, since the node has no route out.
func download(ctx context.Context) error {
	for _, name := range []string{"etcd", "kube-apiserver", "kubectl", "enforcer"} {
		if _, err := tools.Find(ctx, name, os.Stderr); err != nil {
			return err
		}
	}
	if _, _, err := chosenBrokers(ctx); err != nil {
		return err
	}
	return child.Check(ctx, exec.Command("go", "list", "-deps", "hedgerow.dev/hedgerow/cmd/hedgerow"))
}

// enterNode returns only on failure. A namespace belongs to a thread, and exec makes that thread the whole process.
func enterNode() error {
	if err := prepareMachine(context.Background()); err != nil {
		return err
	}
	if err := download(context.Background()); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Setenv(nodeEnv, "true"); err != nil {
		return err
	}
	if err := unshareThread(); err != nil {
		return err
	}
	return syscall.Exec(self, os.Args, os.Environ())
}

// unshareThread moves the calling goroutine into a new network namespace for good. Its thread ends with it.
func unshareThread() error {
	runtime.LockOSThread()
	if err := syscall.Unshare(syscall.CLONE_NEWNET); err != nil {
		return fmt.Errorf("make a network namespace (a container must be privileged for that): %w", err)
	}
	return nil
}

// setUpNode makes the node a router that asks the enforcer about each new flow.
func setUpNode() error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, link := range links {
		// In a new namespace even loopback is down.
		if link.Flags&net.FlagUp != 0 {
			return fmt.Errorf("%s is up, so this is not a new network namespace: unset %s", link.Name, nodeEnv)
		}
	}
	for _, setting := range []string{"ipv4/ip_forward", "ipv6/conf/all/forwarding"} {
		if err := os.WriteFile("/proc/sys/net/"+setting, []byte("1"), 0o600); err != nil {
			return fmt.Errorf("turn on forwarding (the kernel needs IPv6, and /proc/sys must be writable): %w", err)
		}
	}
	for _, iptables := range []string{"iptables", "ip6tables"} {
		if err := errors.Join(
			run("", iptables, "-A", "FORWARD", "-m", "conntrack", "--ctstate", "ESTABLISHED,RELATED", "-j", "ACCEPT"),
			run("", iptables, "-A", "FORWARD", "-j", "NFQUEUE", "--queue-num", queueNumber),
		); err != nil {
			return fmt.Errorf("divert packets to the enforcer (the kernel needs conntrack and NFQUEUE): %w", err)
		}
	}
	return run("", "ip", "link", "set", "lo", "up")
}

// run runs a short command in the calling thread's network namespace. Package child would start it from another thread.
func run(stdin, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s%s", cmd, err, output, stdin)
	}
	return nil
}
