package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

func eventually(ctx context.Context, check func() error) error {
	return harness.Poll(ctx, harness.Patience, func(context.Context) error { return check() })
}

// kubectl shows a command and runs it.
func (d *demo) kubectl(ctx context.Context, args ...string) (string, error) {
	d.command(append([]string{"kubectl"}, args...)...)
	return d.cluster.Kubectl(ctx, args...)
}

// hedgerow shows a command and its output, and fails unless it exits with a code and says a phrase.
func (d *demo) hedgerow(ctx context.Context, code int, phrase string, args ...string) error {
	d.command(append([]string{"hedgerow"}, args...)...)
	result, err := d.cluster.Hedgerow(ctx, args...)
	if err != nil {
		return err
	}
	d.sayf("%s", result.Stdout)
	if result.Code != code {
		return fmt.Errorf("hedgerow %s exited with code %d, not %d %s", args[0], result.Code, code, result.Stderr)
	}
	if !strings.Contains(result.Stdout, phrase) {
		return fmt.Errorf("hedgerow %s did not say %q", args[0], phrase)
	}
	return nil
}

func (d *demo) createNamespace(ctx context.Context, name string) error {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err := d.cluster.Client.CoreV1().Namespaces().Create(ctx, ns, metav1.CreateOptions{})
	return err
}

// optIn creates and labels a namespace.
func (d *demo) optIn(ctx context.Context, m member) error {
	if err := d.createNamespace(ctx, m.name); err != nil {
		return err
	}
	_, err := d.kubectl(ctx, append([]string{"label", "ns", m.name}, m.labels...)...)
	return err
}

// awaitReady returns a namespace's Ready condition once it is True.
func (d *demo) awaitReady(ctx context.Context, name string) (ready corev1.NamespaceCondition, err error) {
	err = eventually(ctx, func() error {
		ns, err := d.cluster.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, condition := range ns.Status.Conditions {
			if condition.Type == labels.ConditionReady {
				ready = condition
			}
		}
		if ready.Status != corev1.ConditionTrue {
			return fmt.Errorf("namespace %s is not Ready (reason %q, message %q)", name, ready.Reason, ready.Message)
		}
		return nil
	})
	return ready, err
}

// awaitEvent returns the first Event of a reason in a namespace, once there is one.
func (d *demo) awaitEvent(ctx context.Context, namespace, reason string) (first corev1.Event, err error) {
	err = eventually(ctx, func() error {
		list, err := d.cluster.Client.CoreV1().Events(namespace).
			List(ctx, metav1.ListOptions{FieldSelector: "reason=" + reason})
		if err != nil {
			return err
		}
		if len(list.Items) == 0 {
			return fmt.Errorf("namespace %s has no %s Event", namespace, reason)
		}
		// An Event's name ends in its time, and a list is sorted by name.
		first = list.Items[0]
		return nil
	})
	return first, err
}

// awaitMetric waits until the series of a name exist and add up to want.
func (d *demo) awaitMetric(ctx context.Context, want float64, name string) error {
	return eventually(ctx, func() error {
		scrape, err := d.daemon.Metrics(ctx)
		if err != nil {
			return err
		}
		if series := scrape.Select(name); len(series) == 0 || series.Sum(name) != want {
			return fmt.Errorf("%s is %v, not %v", name, series, want)
		}
		return nil
	})
}
