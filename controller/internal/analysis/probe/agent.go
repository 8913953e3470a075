package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// Command is the subcommand of the binary that calls Agent.
	Command = "probe-pod"

	port = 8080
	// attemptTimeout leaves room for a second SYN.
	attemptTimeout = 1500 * time.Millisecond
	// settleTime is how long the network plugin may take to apply policies to a pod that has just started.
	settleTime = 6 * time.Second
	retryPause = 250 * time.Millisecond
)

// Attempt is the outcome of a connection or a lookup.
type Attempt struct {
	// Target is the address that was called.
	Target string `json:"target"`
	// Error is empty if the target answered.
	Error string `json:"error,omitempty"`
}

// Needs holds a pod's attempts at what must work. Peer is the other pod of its namespace.
type Needs struct {
	DNS       Attempt `json:"dns"`
	APIServer Attempt `json:"apiServer"`
	Peer      Attempt `json:"peer"`
}

// Report is a client pod's termination message.
type Report struct {
	Client Needs `json:"client"`
	// Server is nil if the client could not ask it. Client.Peer then says why.
	Server *Needs `json:"server,omitempty"`
	// Across is the client's call to the server of the other namespace.
	Across Attempt `json:"across"`
}

// Agent is what a probe's pod runs. With no arguments it is a server, until it is killed. A client is given the IPs of
// its own namespace's server and of the other's, and ends with a Report.
func Agent(ctx context.Context, args []string) error {
	if os.Getenv("KUBERNETES_SERVICE_HOST") == "" || len(args) != 0 && len(args) != 2 {
		return errors.New(Command + " is for the pods of a probe; run hedgerow doctor --probe")
	}
	// A client listens too, so that its server can call back.
	listener, err := net.Listen("tcp", fmt.Sprint(":", port))
	if err != nil {
		return err
	}
	defer listener.Close()
	if len(args) == 0 {
		return (&http.Server{Handler: http.HandlerFunc(answer), ReadHeaderTimeout: attemptTimeout}).Serve(listener)
	}
	peer, peerErr := netip.ParseAddr(args[0])
	other, otherErr := netip.ParseAddr(args[1])
	if err := errors.Join(peerErr, otherErr); err != nil {
		return err
	}
	text, err := json.Marshal(call(ctx, podAddress(peer), podAddress(other)))
	if err != nil {
		return err
	}
	return os.WriteFile(corev1.TerminationMessagePathDefault, text, 0o600)
}

func podAddress(ip netip.Addr) string { return netip.AddrPortFrom(ip.Unmap(), port).String() }

// answer tries the server's needs, with the caller as its peer.
func answer(w http.ResponseWriter, r *http.Request) {
	caller := netip.MustParseAddrPort(r.RemoteAddr).Addr()
	_ = json.NewEncoder(w).Encode(tryNeeds(r.Context(), podAddress(caller))) // The client reports a broken answer.
}

// call goes in this order because some plugins refuse a new pod everything at first, and others allow it everything.
// The first step outlasts the one, and the second the other.
func call(ctx context.Context, peer, other string) (report Report) {
	untilAnswered(ctx, dial(peer))
	report.Across = untilBlocked(ctx, dial(other))

	var group sync.WaitGroup
	var err error
	group.Go(func() { report.Client = tryNeeds(ctx, peer) })
	group.Go(func() { report.Server, err = askServer(ctx, peer) })
	if group.Wait(); err != nil {
		report.Client.Peer.Error = err.Error()
	}
	return report
}

func askServer(ctx context.Context, address string) (*Needs, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*settleTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
	if err != nil {
		return nil, err
	}
	// The default transport would obey a proxy that a webhook has put into the environment.
	response, err := (&http.Transport{}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var needs Needs
	if err := json.NewDecoder(response.Body).Decode(&needs); err != nil {
		return nil, err
	}
	return &needs, nil
}

func tryNeeds(ctx context.Context, peer string) (needs Needs) {
	apiServer := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	var group sync.WaitGroup
	group.Go(func() { needs.DNS = untilAnswered(ctx, lookUp) })
	group.Go(func() { needs.APIServer = untilAnswered(ctx, dial(apiServer)) })
	group.Go(func() { needs.Peer = untilAnswered(ctx, dial(peer)) })
	group.Wait()
	return needs
}

// A try makes one attempt.
type try func(context.Context) (target string, err error)

func dial(address string) try {
	return func(ctx context.Context) (string, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
		if err == nil {
			conn.Close()
		}
		return address, err
	}
}

// lookUp asks the pod's own resolver for a name that every cluster has, whatever its domain.
func lookUp(ctx context.Context) (string, error) {
	var server atomic.Value
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		server.CompareAndSwap(nil, address)
		return (&net.Dialer{}).DialContext(ctx, network, address)
	}}
	_, err := resolver.LookupNetIP(ctx, "ip", "kubernetes.default.svc")
	first, _ := server.Load().(string)
	return first, err
}

func untilAnswered(ctx context.Context, once try) Attempt {
	return repeat(ctx, once, func(err error) bool { return err == nil })
}

// untilBlocked wants two failures in a row, since a busy network can lose a packet.
func untilBlocked(ctx context.Context, once try) Attempt {
	failures := 0
	return repeat(ctx, once, func(err error) bool {
		if failures++; err == nil {
			failures = 0
		}
		return failures == 2
	})
}

// repeat tries until done accepts an outcome, which it returns. If none is accepted within settleTime, one answer
// outweighs any failures.
func repeat(ctx context.Context, once try, done func(error) bool) Attempt {
	var answered, last Attempt
	for deadline := time.Now().Add(settleTime); time.Now().Before(deadline); time.Sleep(retryPause) {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		target, err := once(ctx)
		cancel()
		if last = (Attempt{Target: target}); err != nil {
			last.Error = err.Error()
		} else {
			answered = last
		}
		if done(err) {
			return last
		}
	}
	return cmp.Or(answered, last)
}
