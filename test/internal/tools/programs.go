package tools

// The releases under test. They differ on purpose: conda-forge gives an older Kubernetes and the Go module the newest,
// and hedgerow has to work with both.
const (
	condaKubernetes  = "1.34.3"
	moduleKubernetes = "v1.37.2" // Keep equal to test/tools/kubernetes/go.mod.
)

// program says where one executable comes from.
type program struct {
	conda     string // conda-forge package and version; empty if it has no usable one
	module    string // folder under test/tools whose go.mod pins the source; empty if it is not written in Go
	pkg       string // main package in that module
	ldflags   string
	tags      string
	buildTime string // from empty caches, on two cores
	// likeDaemon leaves cgo as it is. Where the module pins hedgerow's own libraries, they are then compiled only once.
	likeDaemon bool
}

// programs is the table of all that Find knows, by the executable's name.
func programs() map[string]program {
	kubernetes := func(name, condaPackage, buildTime string) program {
		return program{
			conda:     condaPackage + "=" + condaKubernetes,
			module:    "kubernetes",
			pkg:       "k8s.io/kubernetes/cmd/" + name,
			ldflags:   "-X k8s.io/component-base/version.gitVersion=" + moduleKubernetes,
			buildTime: buildTime,
		}
	}
	prometheus := func(name, conda string) program {
		return program{
			conda:     conda,
			module:    "prometheus",
			pkg:       "github.com/prometheus/prometheus/cmd/" + name,
			tags:      "remove_all_sd", // Leaves out the cloud providers' SDKs, which are most of the build.
			buildTime: "4 minutes",
		}
	}
	return map[string]program{
		// conda-forge's etcd is 3.4, too old for this API server.
		"etcd":                    {module: "etcd", pkg: "go.etcd.io/etcd/server/v3", buildTime: "90 seconds"},
		"kube-apiserver":          kubernetes("kube-apiserver", "kubernetes-server", "5 minutes"),
		"kube-controller-manager": kubernetes("kube-controller-manager", "kubernetes-server", "2 minutes"),
		"kubectl":                 kubernetes("kubectl", "kubernetes-client", "30 seconds"),
		"enforcer":                {module: "enforcer", pkg: ".", buildTime: "5 minutes", likeDaemon: true},
		"apidiff":                 {module: "apidiff", pkg: "golang.org/x/exp/cmd/apidiff", buildTime: "20 seconds"},
		// conda-forge has Prometheus 2, without promtool. The Go module is Prometheus 3, and the rules suit both.
		"prometheus": prometheus("prometheus", "prometheus=2.34.0"),
		"promtool":   prometheus("promtool", ""),
		"crane": {
			module:    "image",
			pkg:       "github.com/google/go-containerregistry/cmd/crane",
			buildTime: "30 seconds",
		},
		"dot": {conda: "graphviz=14.1.2"},
		"helm": {
			conda:     "kubernetes-helm=4.2.0", // Keep equal to test/tools/helm/go.mod.
			module:    "helm",
			pkg:       "helm.sh/helm/v4/cmd/helm",
			buildTime: "4 minutes",
		},
		"golangci-lint": {
			conda:     "golangci-lint=2.12.2", // Keep equal to test/tools/golangci-lint/go.mod.
			module:    "golangci-lint",
			pkg:       "github.com/golangci/golangci-lint/v2/cmd/golangci-lint",
			buildTime: "3 minutes",
		},
	}
}
