package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

const (
	// istiodName is the app label of Istio's control plane, and its Deployment's name before "-<revision>".
	istiodName = "istiod"
	// istiodPoll is how often the revisions' Deployments are read again while they are waited for. They are not watched.
	istiodPoll = 15 * time.Second
)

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
		m.RevisitIn(istiodPoll)
	}
	m.Fail(model.ControlPlaneNotReady, "Deployment %s/%s %s, so mesh %s takes no new member; start it, or correct "+
		"controlPlane in the config", m.mesh.Namespace, name, state, m.name)
	return false
}

// unsteady says why what is missing from the control-plane namespace may not be missing on purpose, and what to do. It
// is empty when the control plane is steady.
func (m membership) unsteady() string {
	namespace := m.in.Cluster.Get(model.Ref{Kind: model.Namespace, Name: m.mesh.Namespace})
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
		m.RevisitIn(istiodPoll)
	}
	if i < 0 {
		return fmt.Sprintf("Deployment %s/%s was not found; start it, or correct controlPlane in the config",
			m.mesh.Namespace, m.mesh.ControlPlane)
	}
	return fmt.Sprintf("Deployment %s/%s is down or rolling; the copy goes when that is over",
		m.mesh.Namespace, deployments[i].Name)
}

func available(d *appsv1.Deployment) bool { return d.Status.AvailableReplicas > 0 }

// controlPlane gives the Deployment that the config names. Istio names each after its revision, so an istiod that is
// missing is stood in for by that of the namespace's revision or, since that may be a tag, by all the others.
func (m membership) controlPlane() (deployments []*appsv1.Deployment, watched bool, err error) {
	name, revision := m.mesh.ControlPlane, cmp.Or(m.revision(), "default")
	named := standing(m.in.Cluster.Get(model.Ref{Kind: model.ControlPlane, Namespace: m.mesh.Namespace, Name: name}))
	if len(named) > 0 || !strings.HasPrefix(name, istiodName) || name == istiodName+"-"+revision {
		return named, true, nil
	}
	answer, _ := m.in.Read(model.Read{Kind: model.Deployment, Namespace: m.mesh.Namespace, Selector: "app=" + istiodName})
	deployments = standing(answer.Objects...)
	ofRevision := func(d *appsv1.Deployment) bool { return d.Labels[model.RevisionLabel] == revision }
	if i := slices.IndexFunc(deployments, ofRevision); i >= 0 {
		deployments = deployments[i : i+1]
	}
	return deployments, false, answer.Err
}

// standing keeps the Deployments that exist and are not being deleted.
func standing(objects ...model.Object) []*appsv1.Deployment {
	var deployments []*appsv1.Deployment
	for _, obj := range objects {
		if d, ok := obj.(*appsv1.Deployment); ok && d.DeletionTimestamp == nil {
			deployments = append(deployments, d)
		}
	}
	return deployments
}
