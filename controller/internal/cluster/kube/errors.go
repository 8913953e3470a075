package kube

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Explained adds the next step to an API error, where one is known. It leaves nil and other errors as they are.
func Explained(err error) error {
	switch _, unreachable := errors.AsType[*url.Error](err); {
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
