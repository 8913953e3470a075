package e2e

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	configName = "hedgerow-config"
	stateName  = "hedgerow-state"
	configKey  = "config.yaml"
)

// sections is a config less its version: entries by name, under each top-level key.
type sections map[string]map[string]yaml.Node

// configFragments holds each running test's part of the shared config.
type configFragments struct {
	mu     sync.Mutex
	byTest map[*testing.T]sections
}

// setConfig makes a formatted YAML text, with no version, this test's part of the shared config, in place of the part
// that it gave before. It waits until the daemon acts on the whole, not until it is rolled out. The part goes when
// the test ends. Only a serial test may set what others would feel: cluster, notebooks or the default profile.
func setConfig(t *testing.T, format string, args ...any) {
	t.Helper()
	var part sections
	harness.Must(t, yaml.Unmarshal(fmt.Appendf(nil, format, args...), &part))
	fragments.mu.Lock()
	defer fragments.mu.Unlock()
	previous := fragments.enrol(t)
	fragments.byTest[t] = part
	if err := fragments.publish(t); err != nil {
		fragments.byTest[t] = previous
		harness.Must(t, fragments.publish(t))
		t.Fatal(err)
	}
}

// putConfig replaces the whole config with a text, valid or not, and does not wait. The shared config comes back with
// the next setConfig, or when the test ends.
func putConfig(t *testing.T, text string) {
	t.Helper()
	borrowConfig(t)
	writeConfig(t, text)
}

// deleteConfig deletes the ConfigMap, for as long as putConfig would replace it.
func deleteConfig(t *testing.T) {
	t.Helper()
	borrowConfig(t)
	harness.Must(t, cluster.Client.CoreV1().ConfigMaps(harness.Namespace).Delete(harness.Context(t), configName,
		metav1.DeleteOptions{}))
}

// waitRejected waits until the saved error holds all the phrases.
func waitRejected(t *testing.T, phrases ...string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		reason := cluster.State(t).Data["error"]
		if reason == "" {
			return fmt.Errorf("%s has no error", stateName)
		}
		return mentions(reason, phrases...)
	})
}

func borrowConfig(t *testing.T) {
	t.Helper()
	serial(t)
	fragments.mu.Lock()
	defer fragments.mu.Unlock()
	fragments.enrol(t)
}

// enrol returns the test's part, and sees to it that the config is put right when the test ends. mu must be held.
func (f *configFragments) enrol(t *testing.T) sections {
	part, enrolled := f.byTest[t]
	if enrolled {
		return part
	}
	if f.byTest == nil {
		f.byTest = map[*testing.T]sections{}
	}
	f.byTest[t] = nil
	t.Cleanup(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.byTest, t)
		if os.Getenv(serialEnv) != "" {
			harness.Must(t, f.publish(t))
			return
		}
		// A parallel test's entries concern nobody else, so the others need not queue behind a wait for the verdict.
		text, err := f.merge()
		harness.Must(t, err)
		writeConfig(t, text)
	})
	return nil
}

// publish writes the merged config, and waits for the verdict if the shared daemon runs. mu must be held.
func (f *configFragments) publish(t *testing.T) (rejection error) {
	t.Helper()
	text, err := f.merge()
	if err != nil {
		return err
	}
	staleError := cluster.State(t).Data["error"]
	writeConfig(t, text)
	if daemon.Exited() {
		return nil
	}
	cluster.Eventually(t, func() error {
		switch state := cluster.State(t).Data; {
		case state["error"] != "" && state["error"] != staleError:
			rejection = fmt.Errorf("the config was rejected: %s\n%s", state["error"], text)
		case state["error"] != "" || state[configKey] != text:
			return fmt.Errorf("the config is not accepted; %s holds %q", stateName, state)
		default:
			return cluster.InForce(t, daemon, text)
		}
		return nil
	})
	return rejection
}

func (f *configFragments) merge() (string, error) {
	all := sections{}
	for _, part := range f.byTest {
		for section, entries := range part {
			if all[section] == nil {
				all[section] = map[string]yaml.Node{}
			}
			for name, entry := range entries {
				if _, taken := all[section][name]; taken {
					return "", fmt.Errorf("two tests set %s.%s: name it with unique", section, name)
				}
				all[section][name] = entry
			}
		}
	}
	text, err := yaml.Marshal(struct {
		Version  int
		Sections sections `yaml:",inline"`
	}{1, all})
	return string(text), err
}

func writeConfig(t *testing.T, text string) {
	t.Helper()
	configMaps := cluster.Client.CoreV1().ConfigMaps(harness.Namespace)
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: configName}, Data: map[string]string{configKey: text}}
	_, err := configMaps.Update(harness.Context(t), config, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = configMaps.Create(harness.Context(t), config, metav1.CreateOptions{})
	}
	harness.Must(t, err)
}

// deleteState makes a stopped daemon forget the last accepted config and the addresses that it knew.
func deleteState(t *testing.T) {
	t.Helper()
	serial(t)
	harness.Must(t, cluster.Client.CoreV1().ConfigMaps(harness.Namespace).Delete(harness.Context(t), stateName,
		metav1.DeleteOptions{}))
}
