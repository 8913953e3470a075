package election_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
)

func TestLeader(t *testing.T) {
	for name, test := range map[string]struct {
		status int
		age    time.Duration
		want   string
		fails  bool
	}{
		"renewed":   {status: http.StatusOK, want: "pod-a"},
		"expired":   {status: http.StatusOK, age: 2 * time.Hour},
		"absent":    {status: http.StatusNotFound},
		"forbidden": {status: http.StatusForbidden, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(test.status)
				_ = json.NewEncoder(w).Encode(coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
					HolderIdentity: new("pod-a"), LeaseDurationSeconds: new(int32(3600)),
					RenewTime: &metav1.MicroTime{Time: time.Now().Add(-test.age)},
				}})
			}))
			defer server.Close()
			// --qps sets a rate and no burst.
			observer, err := election.NewObserver(&rest.Config{Host: server.URL, QPS: 5}, "home")
			if err != nil {
				t.Fatal(err)
			}
			if got, err := observer.Leader(t.Context()); got != test.want || (err != nil) != test.fails {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}
