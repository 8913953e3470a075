package compat

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/test/harness"
)

const emptyConfig = "version: 1"

func TestWhatReleasesStoredOpens(t *testing.T) {
	if *release != "" && !t.Run("write", writeFixture) {
		return
	}
	fixtures, err := filepath.Glob(filepath.Join("testdata", "v*", fixtureFile))
	if err != nil || len(fixtures) == 0 {
		t.Fatalf("there is no fixture (%v); write one with -write", err)
	}
	for _, path := range fixtures {
		release := filepath.Base(filepath.Dir(path))
		t.Run(release, func(t *testing.T) {
			fixture, folder := harness.ReadFile(t, path), filepath.Dir(path)
			c := startCluster(t, kindsIn(fixture))
			c.restore(fixture)
			before := c.saved()

			t.Run("Only the image", func(t *testing.T) { c.in(t).upgradesOnlyTheImage(folder) })
			if before.staged {
				t.Run("After an undo", func(t *testing.T) { c.in(t).keepsUndo(folder) })
			}
			c.upgradesAsListed(release)
			c.goesOnFromSavedConfig()
			c.startDaemon()
			c.repairsFenceFromRecord()
			c.putsBackWhatWasThere(before)
			c.undoesTo(before, emptyConfig)
		})
	}
}

// restore loads a fixture as if it had just been written. An API server gives each object a new UID, so whatever
// refers to one is changed to match. Every time in whole seconds becomes now, so that no wait has run out. The
// finer times of ledgers and rollouts stay in the past, where they start no timer.
func (c *cluster) restore(text string) {
	c.t.Helper()
	var renamed, documents []string
	for _, obj := range harness.Parse(c.t, text) {
		// In JSON, a new hash that looks like a number stays a string.
		document, err := obj.MarshalJSON()
		harness.Must(c.t, err)
		documents = append(documents, string(document))
		was, is := string(obj.GetUID()), string(c.put(obj).GetUID())
		const restartToken = "a"
		renamed = append(renamed, was, is, hash(was), hash(is), hash(restartToken+hash(was)), hash(restartToken+hash(is)))
	}
	text = strings.NewReplacer(renamed...).Replace(strings.Join(documents, "---\n"))
	times := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
	text = times.ReplaceAllString(text, time.Now().UTC().Format(time.RFC3339))
	for _, obj := range harness.Parse(c.t, text) {
		if stored := c.put(obj); obj.Object["status"] != nil {
			stored.Object["status"] = obj.Object["status"]
			_, err := c.client(obj.GetKind()).Namespace(obj.GetNamespace()).
				UpdateStatus(c.t.Context(), stored, metav1.UpdateOptions{})
			harness.Must(c.t, err)
		}
	}
}

// hash is how a pod, a restart and a revision are named. That is part of the stored format, so it is spelt out here.
func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:10] }

// writesOfOnePass runs a daemon until nothing is left to change. It leaves out the election, and Events, of which one
// on a pod setting may repeat after a restart.
func (c *cluster) writesOfOnePass(flags ...string) harness.Requests {
	c.t.Helper()
	mark := c.Audit.Mark()
	c.startDaemon(flags...)
	c.EventuallyContext(c.t, func(ctx context.Context) error {
		plan, err := c.Hedgerow(ctx, "plan")
		if err == nil && plan.Code != 0 {
			return fmt.Errorf("the daemon has not finished:\n%s%s", plan.Stdout, plan.Stderr)
		}
		return err
	})
	c.daemon.MustStop(c.t)
	requests := c.RequestsSince(c.t, mark)
	return requests.Writes().Where(func(r harness.Request) bool {
		// The words of a condition or an Event are no stored format, and may change.
		return r.Resource != "leases" && r.Resource != "events" && r.Subresource != "status"
	})
}

func (c *cluster) wantNoWrites(writes harness.Requests) {
	c.t.Helper()
	if len(writes) > 0 {
		c.t.Fatalf("the daemon wrote:\n%s\nIts log:\n%s", writes, c.daemon.Logs())
	}
}

// With no ConfigMap, a state that was not read would show as NoConfig in every namespace.
func (c *cluster) goesOnFromSavedConfig() {
	c.t.Helper()
	c.remove("ConfigMap", harness.Namespace, "hedgerow-config")
	c.wantNoWrites(c.writesOfOnePass().Outside(harness.Namespace))
}

func (c *cluster) repairsFenceFromRecord() {
	c.t.Helper()
	policies := c.list("NetworkPolicy")
	fence := policies[slices.IndexFunc(policies, func(policy unstructured.Unstructured) bool {
		return policy.GetNamespace() == "retired" && policy.GetLabels()["hedgerow.dev/feature"] == "messaging"
	})]
	c.remove("NetworkPolicy", "retired", fence.GetName())
	c.await("NetworkPolicy", "retired", fence.GetName(), fmt.Sprint(fence.Object["spec"]), "spec")
}

// Only the records know what a label, an annotation, Kiali and a NetNamespace were before.
func (c *cluster) putsBackWhatWasThere(before saved) {
	c.t.Helper()
	c.patch("Namespace", "", "legacy", `{"metadata": {"labels": {"hedgerow.dev/mesh": null}}}`)
	c.await("NetNamespace", "", "legacy", "multitenant.change-network:isolate", "metadata", "annotations")

	shop := c.namespaces()["shop"]
	c.MustKubectl(c.t, "create", "configmap", "hedgerow-config",
		"--namespace", harness.Namespace, "--from-literal", "config.yaml="+emptyConfig)
	c.await("Namespace", "", "shop", "bronze", "metadata", "labels", "tier")
	if shop.Annotations["owner"] != "" {
		c.await("Namespace", "", "shop", "nobody", "metadata", "annotations", "owner")
	}
	if before.staged {
		c.rollout("promote", "--all")
	}
	c.await("Kiali", "istio-system", "kiali", "[earlier]", "spec", "deployment", "accessible_namespaces")
}
