package evidence

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	nameLabel     = "app.kubernetes.io/name"
	instanceLabel = "app.kubernetes.io/instance"
	// routerLabel holds the name of an OpenShift router's IngressController.
	routerLabel = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
)

// A proxyProduct is an implementation of Ingress or of the Gateway API.
type proxyProduct struct {
	// controllers are how its controller names start. classes are its usual names for an IngressClass.
	controllers, classes []string
	// runs recognizes the pods that call the backends. It is nil for a load balancer outside the cluster.
	runs func(inventory.Pod) bool
}

func proxyProducts() []proxyProduct {
	image := func(names ...string) func(inventory.Pod) bool {
		return func(pod inventory.Pod) bool { return hasImage(pod, names...) }
	}
	return []proxyProduct{
		{[]string{"k8s.io/ingress-nginx"}, []string{"nginx"}, func(pod inventory.Pod) bool {
			return hasImage(pod, "ingress-nginx/controller", "ingress-nginx/controller-chroot", "nginx-ingress-controller") ||
				pod.Labels[nameLabel] == "ingress-nginx" && pod.Labels["app.kubernetes.io/component"] == "controller"
		}},
		{[]string{"nginx.org/"}, []string{"nginx"}, image("nginx-ingress", "nginx-plus-ingress")},
		{[]string{"traefik.io/"}, []string{"traefik"}, func(pod inventory.Pod) bool {
			return hasImage(pod, "traefik") || pod.Labels[nameLabel] == "traefik"
		}},
		{[]string{"haproxy.org/"}, []string{"haproxy"}, image("haproxytech/kubernetes-ingress")},
		{[]string{"haproxy-ingress.github.io/"}, []string{"haproxy"}, image("haproxy-ingress")},
		// Contour's own pods only configure Envoy's, which run Contour as a sidecar.
		{[]string{"projectcontour.io/"}, []string{"contour"}, func(pod inventory.Pod) bool {
			return hasImage(pod, "contour") && hasImage(pod, "envoy")
		}},
		{[]string{"ingress-controllers.konghq.com/", "konghq.com/"}, []string{"kong"}, image("kong", "kong-gateway")},
		{[]string{"apisix.apache.org/"}, []string{"apisix"}, image("apisix")},
		{[]string{"istio.io/ingress-controller"}, []string{"istio"}, func(pod inventory.Pod) bool {
			return pod.Labels["istio"] == "ingressgateway"
		}},
		{[]string{"openshift.io/ingress-to-route"}, []string{"openshift-default"}, func(pod inventory.Pod) bool {
			return pod.Labels[routerLabel] != ""
		}},
		{[]string{"ingress.k8s.aws/", "gateway.k8s.aws/", "eks.amazonaws.com/alb"}, []string{"alb"}, nil},
		{[]string{"networking.gke.io/", "k8s.io/ingress-gce"}, []string{"gce", "gce-internal"}, nil},
		{[]string{"azure/application-gateway", "alb.networking.azure.io/"},
			[]string{"azure/application-gateway", "azure-application-gateway"}, nil},
	}
}

// hasImage reports whether a container's image, without its tag, is one of the names or ends in "/" and one.
func hasImage(pod inventory.Pod, names ...string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		image, _, _ := strings.Cut(c.Image, "@")
		folder, base := path.Split(image)
		base, _, _ = strings.Cut(base, ":")
		image = "/" + folder + base
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(image, "/"+name) })
	})
}

// servers gives the workloads that keep such pods running. A chart's Jobs often have the same image and labels.
func (f *finder) servers(runs func(inventory.Pod) bool) (parties []Party) {
	for _, w := range f.everyWorkload() {
		if w.Kind != resource.Job.String() && w.Kind != resource.CronJob.String() && runs(w.Template) {
			parties = append(parties, podsOf(w))
		}
	}
	return parties
}

// oneInstallation gives nil for workloads in several namespaces, since nothing shows which of them is meant.
func oneInstallation(parties []Party) []Party {
	if slices.ContainsFunc(parties, func(p Party) bool { return p.Namespace != parties[0].Namespace }) {
		return nil
	}
	return parties
}

// A proxyClass is an IngressClass or a GatewayClass. Of one whose object is missing, only the name is known.
type proxyClass struct{ name, controller, instance string }

func (p proxyProduct) implements(class proxyClass) bool {
	if class.controller == "" {
		return slices.Contains(p.classes, class.name)
	}
	starts := func(prefix string) bool { return strings.HasPrefix(class.controller, prefix) }
	return slices.ContainsFunc(p.controllers, starts)
}

// A proxy is a workload that runs a product.
type proxy struct {
	Party
	product proxyProduct
	// claims are the names of the classes and controllers that it was told to serve.
	claims []string
}

// proxies finds who calls the backends for each class.
type proxies struct {
	all   []proxy
	known map[proxyClass][]Party
}

func (f *finder) findProxies() *proxies {
	p := &proxies{known: map[proxyClass][]Party{}}
	claim := regexp.MustCompile(`(?i)(?:ingress|controller)[-._]?class(?:-name)?[= ](\S+)`)
	for _, product := range proxyProducts() {
		if product.runs == nil {
			p.all = append(p.all, proxy{Party: anyone(), product: product})
			continue
		}
		for _, party := range f.servers(product.runs) {
			found := proxy{Party: party, product: product}
			for _, match := range claim.FindAllStringSubmatch(commandLines(party.Workload.Template), -1) {
				found.claims = append(found.claims, match[1])
			}
			p.all = append(p.all, found)
		}
	}
	return p
}

// commandLines gives a pod's variables and arguments as one text.
func commandLines(pod inventory.Pod) string {
	var words []string
	for _, c := range pod.Spec.Containers {
		for _, env := range c.Env {
			words = append(words, env.Name+"="+env.Value)
		}
		words = slices.Concat(words, c.Command, c.Args)
	}
	return strings.Join(words, " ")
}

// of gives the proxies that fit a class best, or nil unless they are one installation.
func (p *proxies) of(class proxyClass) []Party {
	parties, ok := p.known[class]
	if ok {
		return parties
	}
	best := 1
	for _, candidate := range p.all {
		if fit := candidate.fit(class); fit > best {
			best, parties = fit, []Party{candidate.Party}
		} else if fit == best {
			parties = append(parties, candidate.Party)
		}
	}
	p.known[class] = oneInstallation(parties)
	return p.known[class]
}

// fit is 0 for a proxy that does not serve a class, and otherwise grows with the signs that it does.
func (p proxy) fit(class proxyClass) int {
	implements := p.product.implements(class)
	byController := slices.Contains(p.claims, class.controller)
	byName := slices.Contains(p.claims, class.name) && (implements || byController || class.controller == "")
	// A chart gives its class and its pods the same instance.
	sameChart := implements && class.instance != "" && p.Workload != nil &&
		p.Workload.Template.Labels[instanceLabel] == class.instance
	signs := []bool{byName, sameChart, byController, implements && len(p.claims) == 0}
	if first := slices.Index(signs, true); first >= 0 {
		return len(signs) - first
	}
	return 0
}
