//go:build packets && linux

package packets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// Each link has only two ends, so all links can use the same pair of addresses. Neighbours are written down, so that
// no first packet waits for discovery.
const (
	nodeMAC = "02:00:00:00:00:01"
	hostMAC = "02:00:00:00:00:02"
	// linkGroup lets one command delete every link, which is far quicker than one at a time.
	linkGroup = "1"
)

// host is a pod, or a machine outside the cluster: a network namespace on a routed link to the node.
type host struct {
	reach.Endpoint
	// calls run on the one thread that is in the namespace.
	calls chan func()
}

func (h *host) String() string { return h.Name }

// newHost makes the namespace and its link.
func newHost(t *testing.T, end reach.Endpoint) *host {
	t.Helper()
	h := &host{Endpoint: end, calls: make(chan func())}
	var thread int
	unshared := make(chan error)
	go func() {
		err := unshareThread()
		thread = syscall.Gettid()
		unshared <- err
		for call := range h.calls {
			call()
		}
	}()
	t.Cleanup(func() { close(h.calls) })
	harness.Must(t, <-unshared)

	nodeSide, hostSide := linkScripts(thread, end.IPs)
	harness.Must(t, run(nodeSide, "ip", "-batch", "-"))
	harness.Must(t, h.inside(func() error { return run(hostSide, "ip", "-batch", "-") }))
	return h
}

// linkScripts returns the input of `ip -batch` for each end of the link to a thread's namespace.
func linkScripts(thread int, ips []netip.Addr) (nodeSide, hostSide string) {
	var node, host strings.Builder
	link := fmt.Sprint("veth", thread)
	fmt.Fprintf(&node, "link add %s address %s group %s up type veth peer eth0 address %s netns %d\n",
		link, nodeMAC, linkGroup, hostMAC, thread)
	host.WriteString("link set lo up\nlink set eth0 up\n")
	for _, ip := range ips {
		gateway, options := "10.244.0.1", ""
		if ip.Is6() {
			gateway, options = "fe80::1", "nodad"
		}
		fmt.Fprintf(&node, "route add %s dev %s\n", ip, link)
		fmt.Fprintf(&node, "neighbour add %s lladdr %s dev %s\n", ip, hostMAC, link)
		fmt.Fprintf(&host, "address add %s dev eth0 %s\n", ip, options)
		fmt.Fprintf(&host, "neighbour replace %s lladdr %s dev eth0\n", gateway, nodeMAC)
		fmt.Fprintf(&host, "route replace default via %s dev eth0 onlink\n", gateway)
	}
	return node.String(), host.String()
}

// inside calls f in the host's namespace. A socket that f makes stays there, whichever thread uses it later.
func (h *host) inside(f func() error) error {
	result := make(chan error)
	h.calls <- func() { result <- f() }
	return <-result
}

// contained gives a program its own mounts and host name. It dies with the host's thread, and all that it started dies
// with it.
func contained() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS, Unshareflags: syscall.CLONE_NEWNS,
		Pdeathsig: syscall.SIGKILL,
	}
}

// start starts a program in the host's namespace, and kills it when the test ends. The channel closes when it exits.
func (h *host) start(t *testing.T, cmd *exec.Cmd) <-chan struct{} {
	t.Helper()
	cmd.SysProcAttr = contained()
	harness.Must(t, h.inside(cmd.Start))
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have ended.
		<-exited
	})
	return exited
}

// dial connects from the host to an IP address and port.
func (h *host) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = h.inside(func() error {
		conn, err = (&net.Dialer{}).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// serve answers every call to these ports with the host's name, until the test ends.
func (h *host) serve(t *testing.T, ports ...reach.Port) {
	t.Helper()
	for _, ip := range h.IPs {
		for _, port := range ports {
			address := netip.AddrPortFrom(ip, uint16(port.Number))
			listen := h.serveTCP
			if port.Protocol == corev1.ProtocolUDP {
				listen = h.serveUDP
			}
			harness.Must(t, h.inside(func() error {
				socket, err := listen(address)
				if err == nil {
					t.Cleanup(func() { socket.Close() })
				}
				return err
			}))
		}
	}
}

func (h *host) serveTCP(address netip.AddrPort) (io.Closer, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, h.Name) // The caller reports a missing answer.
			conn.Close()
		}
	}()
	return listener, nil
}

func (h *host) serveUDP(address netip.AddrPort) (io.Closer, error) {
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(address))
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			_, caller, err := conn.ReadFromUDPAddrPort(make([]byte, 1))
			if err != nil {
				return
			}
			_, _ = conn.WriteToUDPAddrPort([]byte(h.Name), caller) // The caller reports a missing answer.
		}
	}()
	return conn, nil
}

// call sends the first packet of a new flow, and returns the socket at once. net.Dial would hold the host's thread
// until the other end answered.
func (h *host) call(ip netip.Addr, port reach.Port) (*os.File, error) {
	family, kind := syscall.AF_INET6, syscall.SOCK_STREAM
	var address syscall.Sockaddr = &syscall.SockaddrInet6{Addr: ip.As16(), Port: int(port.Number)}
	if ip.Is4() {
		family, address = syscall.AF_INET, &syscall.SockaddrInet4{Addr: ip.As4(), Port: int(port.Number)}
	}
	if port.Protocol == corev1.ProtocolUDP {
		kind = syscall.SOCK_DGRAM
	}
	var fd int
	if err := h.inside(func() (err error) {
		fd, err = syscall.Socket(family, kind|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
		return err
	}); err != nil {
		return nil, err
	}
	err := syscall.Connect(fd, address)
	if err == nil && kind == syscall.SOCK_DGRAM {
		_, err = syscall.Write(fd, []byte("?"))
	}
	if err != nil && !errors.Is(err, syscall.EINPROGRESS) {
		return nil, errors.Join(err, syscall.Close(fd))
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}
