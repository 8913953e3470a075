package kube

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// discovered gives a WhenDiscovered kind with the plural that the server has for it now.
func (c *Client) discovered(ctx context.Context, kind resource.Kind) (resource.Kind, error) {
	info := kind.Info()
	api, err := c.served(ctx, info.GroupVersion.WithKind(info.Name))
	switch {
	case err != nil:
		return kind, err
	case api == nil || !api.Namespaced:
		return kind, apierrors.NewNotFound(schema.ParseGroupResource(kind.Resource()), "")
	}
	served := resource.Custom(info.GroupVersion.Group, info.GroupVersion.Version, info.Name, api.Name, info)
	c.versions.Store(kind, served)
	return served, nil
}

// ClusterScoped reports whether the server is known to have a kind, and not in namespaces.
func (c *Client) ClusterScoped(ctx context.Context, copies resource.Copies) bool {
	api, _ := c.served(ctx, schema.FromAPIVersionAndKind(copies.APIVersion, copies.Kind))
	return api != nil && !api.Namespaced
}

// PluralOf is empty for a kind that the server lacks, or does not have in namespaces.
func (c *Client) PluralOf(ctx context.Context, copies resource.Copies) (string, error) {
	api, err := c.served(ctx, schema.FromAPIVersionAndKind(copies.APIVersion, copies.Kind))
	if api == nil || !api.Namespaced {
		return "", err
	}
	return api.Name, nil
}

// CopyVerbs gives the rights that the daemon needs on the name of a copy in an API group. It creates one by server-side
// apply, since RBAC can limit only that kind of create to a name.
func CopyVerbs(group string) string {
	const verbs = "list, watch, create, patch, update, delete"
	if group == rbacv1.GroupName {
		return verbs + ", escalate" // API: without it, one can write only a Role whose rights one has.
	}
	return verbs
}

// GrantCopy is the step that gives the daemon some verbs on the name of a copy.
func GrantCopy(group, plural, name, verbs string) string {
	return fmt.Sprintf("give the daemon the rule {apiGroups: [%q], resources: [%s], resourceNames: [%q], verbs: [%s]} "+
		"with manifests/components/copies (in the chart: copies)", group, plural, name, verbs)
}

// withRule adds to RBAC's refusal of a copy the rule that would allow it. kind is as the server has it.
func withRule(kind resource.Kind, err error) error {
	info := kind.Info()
	if info.Ownership != resource.AsCopy || !LacksRight(err) && !Escalates(err) {
		return err
	}
	group := info.GroupVersion.Group
	return Advise(err, "to copy it, "+GrantCopy(group, info.Resource, info.Only, CopyVerbs(group)))
}

var (
	refuser = regexp.MustCompile(`ValidatingAdmissionPolicy '[a-z0-9.-]+'|admission webhook "[a-z0-9.-]+"`)
	// discreet starts the refusals of RBAC and of a quota, which look at no content.
	discreet = regexp.MustCompile(`^secrets "[^"]+" is forbidden: (User "|exceeded quota: |status unknown for quota: )`)
)

// withoutContent takes the API server's own words out of its refusal of a Secret, where they may quote that.
func withoutContent(change model.Change, err error) error {
	refusal, refused := errors.AsType[*apierrors.StatusError](err)
	if !refused || !change.Kind.Holds("Secret") {
		return err
	}
	status := refusal.Status()
	by := refuser.FindString(status.Message)
	if by == "" && Stale(err) || discreet.MatchString(status.Message) {
		return err
	}
	if by == "" {
		by = "the API server"
	}
	status.Message = fmt.Sprintf("%s refused it (%d %s), in words that are left out since they may quote the Secret; "+
		"create one like it there with --dry-run=server to see them", by, status.Code, status.Reason)
	return &apierrors.StatusError{ErrStatus: status}
}
