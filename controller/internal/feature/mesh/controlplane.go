package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	// istiodName is the app label of Istio's control plane, and its Deployment's name before "-<revision>".
	istiodName = "istiod"
	// istiodPoll is how often the revisions' Deployments are read again while they are waited for. They are not watched.
	istiodPoll = 15 * time.Second
)

// Watches names the Deployment of each control plane.
func (Feature) Watches(cfg *config.Config) []resource.Ref {
	var refs []resource.Ref
	for _, mesh := range cfg.Meshes {
		ref := resource.Ref{Kind: resource.NamedDeployment, Namespace: mesh.Namespace, Name: mesh.ControlPlane}
		if ref.Name != "" && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// awaitControlPlane reports whether the mesh can take a new member.
func (m membership) awaitControlPlane() bool {
	if m.mesh.ControlPlane == "" {
		return true
	}
	deployments, watched, err := m.controlPlane()
	name, state := m.mesh.ControlPlane, "does not exist"
	switch {
	case slices.ContainsFunc(deployments, available):
		return true
	case err != nil:
		state = fmt.Sprintf("does not exist, and those of other revisions cannot be listed (%v)", err)
	case len(deployments) > 0:
		name, state = deployments[0].Name, "has no available replica"
	}
	if !watched {
		m.RequeueAfter(istiodPoll)
	}
	m.Fail(model.ControlPlaneNotReady, "Deployment %s/%s %s, so no namespace can join mesh %s; start it, or correct "+
		"controlPlane in the config", m.mesh.Namespace, name, state, m.name)
	return false
}

// unsteady says why what is missing from the control-plane namespace may not be missing on purpose, and what to do. It
// is empty when the control plane is steady.
func (m membership) unsteady() string {
	namespace := m.in.Cluster.Get(resource.Ref{Kind: resource.Namespace, Name: m.mesh.Namespace})
	if namespace == nil || namespace.GetDeletionTimestamp() != nil {
		return fmt.Sprintf("namespace %s is gone, or being deleted; restore it, or correct or disable mesh %s in the config",
			m.mesh.Namespace, m.name)
	}
	if m.mesh.ControlPlane == "" {
		return ""
	}
	deployments, watched, _ := m.controlPlane()
	i := slices.IndexFunc(deployments, func(d *appsv1.Deployment) bool {
		return !available(d) || d.Status.ObservedGeneration < d.Generation || d.Status.UpdatedReplicas < d.Status.Replicas
	})
	if len(deployments) > 0 && i < 0 {
		return ""
	}
	if !watched {
		m.RequeueAfter(istiodPoll)
	}
	if i < 0 {
		return fmt.Sprintf("Deployment %s/%s was not found; start it, or correct controlPlane in the config",
			m.mesh.Namespace, m.mesh.ControlPlane)
	}
	return fmt.Sprintf("Deployment %s/%s is down or rolling out; the copy is removed when it is ready again",
		m.mesh.Namespace, deployments[i].Name)
}

func available(d *appsv1.Deployment) bool { return d.Status.AvailableReplicas > 0 }

// controlPlane gives the Deployment that the config names. Istio names each after its revision, so an istiod that is
// missing is stood in for by that of the namespace's revision or, since that may be a tag, by all the others.
func (m membership) controlPlane() (deployments []*appsv1.Deployment, watched bool, err error) {
	name, revision := m.mesh.ControlPlane, cmp.Or(m.revision(), "default")
	ref := resource.Ref{Kind: resource.NamedDeployment, Namespace: m.mesh.Namespace, Name: name}
	named := existing(m.in.Cluster.Get(ref))
	if len(named) > 0 || !strings.HasPrefix(name, istiodName) || name == istiodName+"-"+revision {
		return named, true, nil
	}
	answer, _ := m.in.Read(model.Read{Kind: resource.Deployment, Namespace: ref.Namespace, Selector: "app=" + istiodName})
	deployments = existing(answer.Objects...)
	ofRevision := func(d *appsv1.Deployment) bool { return d.Labels[model.RevisionLabel] == revision }
	if i := slices.IndexFunc(deployments, ofRevision); i >= 0 {
		deployments = deployments[i : i+1]
	}
	return deployments, false, answer.Err
}

// existing keeps the Deployments that exist and are not being deleted.
func existing(objects ...resource.Object) []*appsv1.Deployment {
	var deployments []*appsv1.Deployment
	for _, obj := range objects {
		if d, ok := obj.(*appsv1.Deployment); ok && d.DeletionTimestamp == nil {
			deployments = append(deployments, d)
		}
	}
	return deployments
}
