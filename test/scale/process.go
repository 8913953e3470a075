package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// freeAddress lets two benchmarks on one machine each profile their own daemon.
func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// takeStock notes what the first leader has used.
func (d *daemonRun) takeStock(ctx context.Context) error {
	metrics, err := d.leader.Metrics(ctx)
	if err != nil {
		return err
	}
	d.result.cpuSeconds = metrics.Sum(cpuSeconds)
	requests, err := d.Audit.Since(harness.Mark{})
	if err != nil {
		return err
	}
	// A watch that times out is opened again with other options, so what is watched is counted, not the requests.
	watched := map[string]bool{}
	for _, request := range requests.Verb("watch") {
		target, err := url.Parse(request.URI)
		if err != nil {
			return err
		}
		watched[target.Path+target.Query().Get("fieldSelector")+target.Query().Get("labelSelector")] = true
	}
	d.result.writes = len(requests.Writes().Where(notLease))
	d.result.watches = len(watched)
	d.result.peakMiB, err = peakMemory(d.leader)
	return err
}

// peakMemory gives the most that a process has had resident, in MiB. Only Linux tells.
func peakMemory(daemon *harness.Daemon) (float64, error) {
	if runtime.GOOS != "linux" {
		return 0, nil
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", daemon.PID()))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	number, _, _ := strings.Cut(rest, "kB")
	kib, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return kib / 1024, err
}

// addNoise creates what a daemon that cached too much would pay for.
func (r *rig) addNoise(ctx context.Context) error {
	if !r.noise {
		return nil
	}
	const pods, configMaps, configMapSize = 20_000, 2048, 512 << 10
	if err := each(ctx, pods, func(ctx context.Context, i int) error {
		_, err := r.admin.CoreV1().Pods(nameOf(i%r.namespaces)).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", i)},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app"}}},
		}, metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	data := map[string]string{"data": strings.Repeat("x", configMapSize)}
	return each(ctx, configMaps, func(ctx context.Context, i int) error {
		_, err := r.admin.CoreV1().ConfigMaps(nameOf(i%r.namespaces)).Create(ctx,
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("big-", i)}, Data: data}, metav1.CreateOptions{})
		return err
	})
}

// profile starts a CPU profile, if asked to, for about as long as a number of writes take. It returns what waits
// for that, and adds one of the heap.
func (d *daemonRun) profile(ctx context.Context, work string, writes int) (finish func() error) {
	if d.profiles == "" {
		return func() error { return nil }
	}
	seconds := max(1, writes/700)
	done := make(chan error, 1)
	go func() { done <- d.saveProfile(ctx, work+"-cpu", fmt.Sprint("profile?seconds=", seconds)) }()
	return func() error { return errors.Join(<-done, d.saveProfile(ctx, work+"-heap", "heap?gc=1")) }
}

func (d *daemonRun) saveProfile(ctx context.Context, name, path string) error {
	content, err := d.fetchProfile(ctx, path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(d.profiles, d.scenario.name+"-"+name+".prof"), content, 0o600)
}

func (d *daemonRun) fetchProfile(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+d.pprof+"/debug/pprof/"+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
