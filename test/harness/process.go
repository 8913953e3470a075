package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"hedgerow.dev/hedgerow/test/internal/child"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

// process is a long-running program whose output goes to a file.
type process struct {
	*child.Process
	name    string
	logPath string
}

// Program is a running test program. Its methods include Logs, Tail, Kill and Exited.
type Program struct{ *process }

// Result is what a finished command left.
type Result struct {
	Stdout string
	Stderr string
	Code   int
}

// command keeps a program away from the user's kubeconfig and home, and from any cluster that this process runs in.
func (c *Cluster) command(path string, args []string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "KUBE") || strings.HasPrefix(entry, "ETCD_") ||
			strings.HasPrefix(entry, "POD_NAMESPACE=")
	})
	// Unless told otherwise, a program with the race detector lingers for a second at exit.
	cmd.Env = append(cmd.Env, "KUBECONFIG="+c.Kubeconfig, "HOME="+c.Dir, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func (c *Cluster) spawn(name, path string, args ...string) (*process, error) {
	log, err := os.CreateTemp(c.Dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := c.command(path, args)
	cmd.Stdout, cmd.Stderr = log, log
	if name != daemonName {
		cmd.Env = append(cmd.Env, c.serverEnv...)
	}
	started, err := child.Start(cmd)
	if err != nil {
		return nil, err
	}
	p := &process{Process: started, name: name, logPath: log.Name()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, p)
	return p, nil
}

// StartProgram starts a program that package tools knows, with the administrator's kubeconfig in KUBECONFIG, and does
// not wait for it. Stop ends it.
func (c *Cluster) StartProgram(ctx context.Context, name string, args ...string) (Program, error) {
	path, err := tools.Find(ctx, name, c.progress)
	if err != nil {
		return Program{}, err
	}
	p, err := c.spawn(name, path, args...)
	return Program{p}, err
}

func (c *Cluster) run(ctx context.Context, path, stdin string, args []string) (Result, error) {
	var stdout, stderr strings.Builder
	cmd := c.command(path, args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	code, err := child.Run(ctx, cmd)
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code}, err
}

// LogPath returns the file that the program's output goes to.
func (p *process) LogPath() string { return p.logPath }

// Logs returns all that the program has printed.
func (p *process) Logs() string {
	content, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// Tail returns the last n lines of Logs.
func (p *process) Tail(n int) string {
	lines := strings.Split(strings.TrimSpace(p.Logs()), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// await polls check until it passes, and gives up at once if the program ends.
func (p *process) await(ctx context.Context, state string, check func(context.Context) error) error {
	err := Poll(ctx, startTimeout, func(ctx context.Context) error {
		if p.Exited() {
			return nil
		}
		return check(ctx)
	})
	switch {
	case p.Exited():
		return fmt.Errorf("%s ended before it was %s. Its log ends:\n%s", p.name, state, p.Tail(20))
	case err != nil && ctx.Err() == nil:
		return fmt.Errorf("%s is not %s: %w. Its log ends:\n%s", p.name, state, err, p.Tail(20))
	}
	return err
}

// raceIn returns the race detector's first report in a program's output as an error.
func raceIn(name, output string) error {
	_, report, found := strings.Cut(output, "WARNING: DATA RACE")
	if !found {
		return nil
	}
	report, _, _ = strings.Cut(report, "==================")
	return fmt.Errorf("data race in %s:%s", name, report)
}

// ControlPlaneCPU returns the CPU time that the running programs other than daemons have used. Only Linux tells.
func (c *Cluster) ControlPlaneCPU() (used time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.processes {
		proc, err := procfs.NewProc(p.PID())
		if err != nil || p.name == daemonName || p.Exited() {
			continue
		}
		if stat, err := proc.Stat(); err == nil {
			used += time.Duration(stat.CPUTime() * float64(time.Second))
		}
	}
	return used
}
