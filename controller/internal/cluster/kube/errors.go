package kube

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Explained adds the next step to an API error, where one is known. It leaves nil and other errors as they are.
func Explained(err error) error {
	_, advised := errors.AsType[advisedError](err)
	switch _, unreachable := errors.AsType[*url.Error](err); {
	case advised:
		return err
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w; the credentials were refused: renew them, or choose another kubeconfig or context", err)
	case LacksRight(err):
		return fmt.Errorf("%w; grant that right", err)
	case unreachable:
		return fmt.Errorf("%w; check that the API server is up, and can be reached at that address", err)
	default:
		return err
	}
}

// Advise adds a next step that suits the caller better than that of Explained, which then adds none.
func Advise(err error, step string) error { return advisedError{fmt.Errorf("%w; %s", err, step)} }

type advisedError struct{ error }

func (e advisedError) Unwrap() error { return e.error }

// Explain gives the text of Explained.
func Explain(err error) string { return Explained(err).Error() }

// LacksRight reports whether RBAC refused a request. Admission refuses with the same code, so the text decides.
func LacksRight(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot ") &&
		strings.Contains(err.Error(), " resource ")
}

// Escalates reports whether a RoleBinding was refused because its author may not bind the role.
func Escalates(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "attempting to grant RBAC permissions")
}

// Transient reports whether a read that failed may succeed if it is only tried again: the server is busy, starting or
// out of reach, or the connection broke.
func Transient(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		code := status.Status().Code
		// Gone is the answer to the next page of a list that has been compacted away.
		return code >= http.StatusInternalServerError ||
			slices.Contains([]int32{http.StatusRequestTimeout, http.StatusGone, http.StatusTooManyRequests}, code)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" // That is a TLS alert, such as for a bad certificate.
	}
	// net/http exports no type for the failures of HTTP/2.
	return err != nil && (utilnet.IsTimeout(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsProbableEOF(err) || strings.Contains(err.Error(), "http2: ") ||
		strings.Contains(err.Error(), "stream error: "))
}

// Stale reports whether a write failed only because the cluster had moved on, so that a new plan is the remedy.
func Stale(err error) bool {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return true
	}
	// A binding to a ClusterRole that does not exist is refused as "not found" too, and stays so.
	var status apierrors.APIStatus
	if !apierrors.IsNotFound(err) || !errors.As(err, &status) {
		return false
	}
	details := status.Status().Details
	return details == nil || details.Kind != "clusterroles"
}
