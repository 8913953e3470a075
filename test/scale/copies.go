package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

const (
	// The daemon copies daemonSecret, and the floor floorSecret. Both are in sourceNamespace.
	daemonSecret, floorSecret, sourceNamespace = "regcred-a", "regcred-b", "default"
	secretSize                                 = 2 << 10
)

// copier is the case copies. The daemon watches its Secret by name, so the floor can share its control plane.
type copier struct {
	*trial
	// client is the floor's, and stored has its copies as it last wrote them.
	client kubernetes.Interface
	stored []*corev1.Secret
}

func (t *trial) copies(ctx context.Context) error {
	c := &copier{trial: t, stored: make([]*corev1.Secret, t.namespaces)}
	return inOrder(ctx, c.addSources, c.buildWalls, c.addFloor, c.observeSecrets, c.takeTurns)
}

func newSecret(name string) *corev1.Secret {
	content := make([]byte, secretSize)
	rand.Read(content)
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{"token": content}}
}

func sourceManifest(name string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: %s}\ndata: {token: %q}",
		name, sourceNamespace, base64.StdEncoding.EncodeToString(newSecret(name).Data["token"]))
}

func (c *copier) addSources(ctx context.Context) error {
	copying := baseCase().copying()
	return errors.Join(c.install(ctx, append(copying.setup, sourceManifest(floorSecret))),
		c.setConfig(ctx, copying.config(20, 0)))
}

// addFloor gives each of the daemon's copies a twin, which differs only in its name.
func (c *copier) addFloor(ctx context.Context) (err error) {
	if c.client, _, err = c.daemonClients(); err != nil {
		return err
	}
	return each(ctx, c.namespaces, func(ctx context.Context, i int) error {
		secrets := c.admin.CoreV1().Secrets(nameOf(i))
		twin, err := secrets.Get(ctx, daemonSecret, metav1.GetOptions{})
		if err == nil {
			twin.Name, twin.UID, twin.ResourceVersion = floorSecret, "", ""
			c.stored[i], err = secrets.Create(ctx, twin, metav1.CreateOptions{})
		}
		return err
	})
}

func (c *copier) observeSecrets(ctx context.Context) error {
	client, err := metadata.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	c.observer = &observer{seen: map[sighting][]time.Time{}}
	secrets := metadatainformer.NewSharedInformerFactory(client, 0).
		ForResource(corev1.SchemeGroupVersion.WithResource("secrets")).Informer()
	return follow(ctx, map[cache.SharedInformer]cache.ResourceEventHandlerFuncs{
		secrets: {UpdateFunc: func(_, _ any) { c.observer.note(secretUpdated) }},
	})
}

// change times an edit of a source until it is in every namespace, and checks that it is.
func (c *copier) change(ctx context.Context, s *series, name string) error {
	mark, source := c.Audit.Mark(), newSecret(name)
	took, err := c.timed(ctx, secretUpdated, 1+c.namespaces, func() error {
		_, err := c.admin.CoreV1().Secrets(sourceNamespace).Update(ctx, source, metav1.UpdateOptions{})
		if err != nil || name == daemonSecret {
			return err
		}
		return each(ctx, c.namespaces, func(ctx context.Context, i int) (err error) {
			c.stored[i].Data = source.Data
			c.stored[i], err = c.client.CoreV1().Secrets(nameOf(i)).Update(ctx, c.stored[i], metav1.UpdateOptions{})
			return err
		})
	})
	if err != nil {
		return err
	}
	if err := errors.Join(c.rest(ctx), c.wantEverywhere(ctx, source)); err != nil {
		return err
	}
	writes, err := c.writesSince(mark)
	s.times, s.requests = append(s.times, took), append(s.requests, writes...)
	return err
}

func (c *copier) wantEverywhere(ctx context.Context, source *corev1.Secret) error {
	list, err := c.admin.CoreV1().Secrets("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + source.Name})
	if err != nil {
		return err
	}
	for _, secret := range list.Items {
		if string(secret.Data["token"]) != string(source.Data["token"]) {
			return fmt.Errorf("the Secret %s in %s differs from its source", secret.Name, secret.Namespace)
		}
	}
	return nil
}

// takeTurns has the daemon and the floor take turns, and take turns at going first.
func (c *copier) takeTurns(ctx context.Context) error {
	c.enter("changes of a Secret, by the daemon and by the floor")
	var both [2]series
	for turn := range 2 * c.turns() {
		i := (turn + turn/2) % 2
		if err := c.change(ctx, &both[i], []string{daemonSecret, floorSecret}[i]); err != nil {
			return err
		}
	}
	daemon, floor := both[0], both[1]
	c.figures = append(c.figures, longer("a changed Secret, against the floor", daemon, floor, 25), figure{
		work: "... further writes of Secrets, in all turns", unit: "writes",
		value: float64(len(daemon.requests.Resource("secrets")) - len(floor.requests)),
		basis: byKind(daemon.requests, c.turns()) + " against " + byKind(floor.requests, c.turns()),
	})
	return c.noteMemory("peak memory", noTarget)
}
