package explain

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
)

// splitURL reads [SCHEME://][USER@]AUTHORITY[/PATH], as it stands in a log. net/url would refuse most of that, such as
// a password that is not escaped, and quote it in its error.
func splitURL(text string) (scheme, authority, path string) {
	scheme, rest, isURL := strings.Cut(strings.ToLower(text), "://")
	if !isURL {
		scheme, rest = "", scheme
	}
	scheme = scheme[strings.LastIndexByte(scheme, ':')+1:] // As in jdbc:mysql.
	if scheme == "dns" {                                   // gRPC writes dns:///HOST.
		rest = strings.TrimPrefix(rest, "/")
	}
	split := func(text string) (string, string) {
		end := strings.IndexAny(text+"/", "/?#;")
		return text[:end], text[end:]
	}
	if authority, path = split(rest); !hostAndPort.MatchString(authority) {
		// A password may hold any character, so nothing before the last "@" is read, or printed.
		authority, path = split(rest[strings.LastIndexByte(rest, '@')+1:])
	}
	return scheme, authority, path
}

var hostAndPort = regexp.MustCompile(`^([^:@]*|\[[^@]*\])(:\d+)?$`)

// parseHost reads a host name or an address, which may have a port or be in a URL.
func parseHost(text string) (q endQuery, err error) {
	scheme, host, path := splitURL(text)
	if scheme != "" || strings.Contains(text, "@") {
		text = host
	}
	if name, port, unsplit := net.SplitHostPort(host); unsplit == nil {
		if err := q.setPort(port); err != nil {
			return q, fmt.Errorf("%q: %w", text, err)
		}
		host = name
	}
	// The protocol is in udp://HOST:53, or as with --port, in HOST:53/UDP.
	protocol := corev1.Protocol(strings.ToUpper(cmp.Or(scheme, strings.TrimPrefix(path, "/"))))
	if protocol == corev1.ProtocolUDP || protocol == corev1.ProtocolSCTP {
		q.protocol = protocol
	}
	q.usualPort, host = inventory.UsualPort(scheme), strings.TrimSuffix(strings.Trim(host, "[]"), ".")
	// With no scheme and no port, a slash is more likely that of a CIDR or of a mistyped NAMESPACE/NAME.
	slashed := path != "" && scheme == "" && q.port == 0
	if ip, ok := inventory.AddressOf(host); ok && !slashed {
		q.ip = ip.WithZone("")
		return q, nil
	}
	numeric := strings.Trim(host, "0123456789.") == ""
	if numeric || len(validation.IsDNS1123Subdomain(host)) > 0 || slashed && !strings.Contains(host, ".") {
		return q, invalidEnd(text)
	}
	q.host = host
	return q, nil
}

// resolve gives a host name the Service that it means to a pod in a namespace, which may be "". It asks no DNS server.
func (q *endQuery) resolve(ctx context.Context, source rehearsal.Source, beside string) error {
	if q.host == "" {
		return nil
	}
	meanings := inventory.Meanings(q.host, beside)
	if len(meanings) == 0 {
		if !strings.Contains(q.host, ".") {
			return fmt.Errorf("%q names no namespace, and the source is in none; write %s.NAMESPACE", q.host, q.host)
		}
		return outsideHost(q.host, "")
	}
	for _, name := range meanings {
		q.namespace, q.name, q.pod = name.Namespace, name.Service, name.Pod
		services, err := listIn(ctx, source, resource.Service, name.Namespace)
		if err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		if slices.ContainsFunc(services, func(obj resource.Object) bool {
			return obj.GetName() == name.Service && name.Resolves(obj.(*corev1.Service))
		}) {
			return nil
		}
	}
	if _, full := inventory.Qualified(q.host); full || q.namespace == beside {
		return nil // Only a Service can be meant, and find says what is wrong with it.
	}
	return q.checkLastLabel(ctx, source)
}

// checkLastLabel tells a name such as db.shop, whose Service was not found, from one such as example.com.
func (q *endQuery) checkLastLabel(ctx context.Context, source rehearsal.Source) error {
	namespaces, err := source.Namespaces(ctx)
	switch {
	case err == nil && !slices.Contains(namespaces, q.namespace):
		return outsideHost(q.host, fmt.Sprintf(", since there is no namespace %q%s", q.namespace,
			spell.Hint(q.namespace, namespaces)))
	case !apierrors.IsForbidden(err):
		return err
	case slices.Contains([]string{"com", "net", "org", "io", "internal", "local"}, q.namespace):
		return outsideHost(q.host, ", unless you meant "+q.host+".svc")
	}
	q.mayBeOutside = true
	return nil
}

func outsideHost(host, because string) error {
	return fmt.Errorf("%s is not the name of a Service%s; policies go by address, and hedgerow looks up no names, so "+
		"for a host outside the cluster give its IP address", host, because)
}

// findHost finds the Service that a host name was resolved to, or the one pod behind it.
func (q endQuery) findHost(w *rehearsal.World) (foundEnd, error) {
	service := q.service(w)
	if service == nil {
		known := snapshot.Names(w.Objects.List(model.Query{Kind: resource.Service, Scope: q.namespace}))
		return foundEnd{}, fmt.Errorf("%s does not resolve: namespace %s has no Service %q%s; for a pod or a workload, "+
			"write %[2]s/NAME", q.host, q.namespace, q.name, spell.Hint(q.name, known))
	}
	workloads := inventory.Workloads(w.Objects, q.namespace)
	end, err := serviceEnd(service, workloads)
	if err != nil || q.pod == "" {
		return end, err
	}
	if !inventory.Headless(service) {
		return end, fmt.Errorf("%s does not resolve: the Service %s is not headless, so its pods have no names in it; "+
			"write %s/%s", q.host, end.End, q.namespace, q.pod)
	}
	var named []inventory.Pod // A Deployment may give all its pods one host name.
	for _, workload := range workloads {
		for _, pod := range inventory.Behind(service, []*inventory.Workload{workload}) {
			if workload.AnswersTo(pod, q.pod) {
				named = append(named, pod)
			}
		}
	}
	if len(named) == 0 {
		return end, fmt.Errorf("%s does not resolve: no pod behind the Service %s has the host name %q; ask about the "+
			"Service, as %s.%s", q.host, end.End, q.pod, q.name, q.namespace)
	}
	end.Kind, end.Name, end.pods = resource.Pod.String(), q.pod, named
	return end, nil
}

// listIn lists a kind in one namespace.
func listIn(
	ctx context.Context, source rehearsal.Source, kind resource.Kind, namespace string,
) ([]resource.Object, error) {
	if !source.Offline() {
		return source.Cluster.Client.List(ctx, model.Read{Kind: kind, Namespace: namespace})
	}
	all, err := source.ListAll(ctx, kind)
	return slices.DeleteFunc(all, func(obj resource.Object) bool { return obj.GetNamespace() != namespace }), err
}
