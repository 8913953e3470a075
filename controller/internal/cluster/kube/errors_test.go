package kube

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func TestTransientErrors(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	cutOff := func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"items": [`))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	for name, c := range map[string]struct {
		serve http.HandlerFunc
		setUp func(*httptest.Server, *rest.Config)
		want  bool
	}{
		"500":     {serve: status(500), want: true},
		"502":     {serve: status(502), want: true},
		"503":     {serve: status(503), want: true},
		"429":     {serve: status(429), want: true},
		"410":     {serve: status(410), want: true},
		"cut off": {serve: cutOff, want: true},
		"hung up": {serve: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, want: true},
		"timeout": {
			serve: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
			setUp: func(_ *httptest.Server, c *rest.Config) { c.Timeout = 50 * time.Millisecond }, want: true,
		},
		"refused":           {setUp: func(s *httptest.Server, _ *rest.Config) { s.Close() }, want: true},
		"401":               {serve: status(401)},
		"403":               {serve: status(403)},
		"404":               {serve: status(404)},
		"unknown authority": {setUp: func(_ *httptest.Server, c *rest.Config) { c.Insecure = false }},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(c.serve)
			server.EnableHTTP2 = true
			server.StartTLS()
			defer server.Close()
			config := &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
			if c.setUp != nil {
				c.setUp(server, config)
			}
			client, err := New(config, "home")
			if err != nil {
				t.Fatal(err)
			}
			_, err = client.List(t.Context(), model.Read{Kind: resource.Namespace})
			if err == nil || Transient(Explained(err)) != c.want {
				t.Errorf("the error is %v, and it should be transient: %t", err, c.want)
			}
		})
	}
	if Transient(&net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}) {
		t.Error("a server's name that does not exist counts as transient")
	}
}
