package state_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

func FuzzDecode(f *testing.F) {
	f.Add("1", first, "", `[{"role":"dnsService","ip":"10.96.0.10","port":53,"protocol":"UDP"}]`)
	f.Add("1", second, "line 2: wrong", `[{"role":"dnsPods","namespace":"kube-system","selector":"k8s-app=kube-dns",`+
		`"port":"dns","protocol":"TCP"},{"role":"apiServerEndpoint","ip":"fd00::1","port":6443,"protocol":"TCP",`+
		`"departed":"2030-01-01T00:00:00Z"}]`)
	f.Add("2", "", "", "null")
	f.Add("1", first, "", `[{"role":"dnsService"}]`)
	f.Fuzz(func(t *testing.T, format, text, refusal, known string) {
		read, err := state.Decode(&corev1.ConfigMap{
			Data: map[string]string{"format": format, "config.yaml": text, "error": refusal, "addresses": known},
		}, nil, nil)
		if errors.Is(err, state.ErrNewerFormat) {
			return
		}
		// After any other error the daemon goes on with the parts that could be read.
		stored := read.Encode("home")
		again, err := state.Decode(stored, nil, nil)
		if err != nil {
			t.Fatalf("%v cannot be read back: %v", stored.Data, err)
		}
		if diff := cmp.Diff(stored.Data, again.Encode("home").Data); diff != "" {
			t.Fatalf("the state does not survive saving:\n%s", diff)
		}
		wantValidPolicies(t, read.Addresses)
	})
}

func wantValidPolicies(t *testing.T, known []addresses.Known) {
	cluster := snapshot.New()
	cluster.Put(resource.Namespace, &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{labels.Tenant: "acme"}},
	})
	environment := addresses.Environment("home", config.Builtin(), known)
	view := plan.View{Features: all.Features, Environment: environment, Cluster: cluster}
	for _, change := range plan.Answered(t.Context(), view, "shop", cluster).Changes {
		if policy, ok := change.After.(*networkingv1.NetworkPolicy); ok {
			if err := reach.Validate(policy); err != nil {
				t.Fatalf("the saved addresses spoil %s: %v", policy.Name, err)
			}
		}
	}
}
