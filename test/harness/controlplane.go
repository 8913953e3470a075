package harness

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const loopback = "127.0.0.1"

// startServers starts etcd, then the API server.
func (c *Cluster) startServers(ctx context.Context) error {
	addresses, err := freeAddresses(3)
	if err != nil {
		return err
	}
	etcd, peer, api := "http://"+addresses[0].String(), "http://"+addresses[1].String(), addresses[2]
	etcdProcess, err := c.spawn("etcd", c.programs["etcd"], "--data-dir="+c.path("etcd"), "--unsafe-no-fsync",
		"--log-level=warn", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	if err != nil {
		return err
	}
	if err := c.writeCredentials(api); err != nil {
		return fmt.Errorf("write the cluster's credentials: %w", err)
	}
	if err := etcdProcess.await(ctx, "healthy", func(ctx context.Context) error {
		_, err := get(ctx, etcd+"/health")
		return err
	}); err != nil {
		return err
	}
	c.Audit = &Audit{path: c.path("audit.log")}
	c.apiServerArgs = c.apiServerFlags(etcd, api)
	return c.startAPIServer(ctx)
}

func (c *Cluster) apiServerFlags(etcd string, address netip.AddrPort) []string {
	return []string{
		"--etcd-servers=" + etcd,
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		fmt.Sprint("--secure-port=", address.Port()),
		"--tls-cert-file=" + c.path("server.crt"),
		"--tls-private-key-file=" + c.path("server.key"),
		"--token-auth-file=" + c.path("tokens.csv"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path("signing.key"),
		"--service-account-signing-key-file=" + c.path("signing.key"),
		"--service-cluster-ip-range=10.96.0.0/16,fd00:10:96::/112",
		// The reconciler refuses a loopback address, so seed writes the EndpointSlice.
		"--endpoint-reconciler-type=none",
		// No controller makes the default ServiceAccounts that this plugin would demand.
		"--disable-admission-plugins=ServiceAccount",
		"--audit-policy-file=" + c.path("audit.yaml"),
		"--audit-log-path=" + c.Audit.path,
		// A Mark is an offset, so the log must never rotate.
		"--audit-log-maxsize=1000000",
	}
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	p, err := c.spawn("kube-apiserver", c.programs["kube-apiserver"], c.apiServerArgs...)
	if err != nil {
		return err
	}
	c.apiServer = p
	return p.await(ctx, "ready", func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

// RestartAPIServer kills the API server, which cuts every watch. It returns when another is ready, on the same port and
// with the same data.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.apiServer.Kill()
	return c.startAPIServer(ctx)
}

// StartControllers starts a controller manager, and does not wait for it. It is for a test that needs other controllers
// or flags than the usual ones, in a cluster with NoControllerManager.
func (c *Cluster) StartControllers(ctx context.Context, controllers []string, flags ...string) (Program, error) {
	return c.StartProgram(ctx, "kube-controller-manager", append([]string{
		"--kubeconfig=" + c.Kubeconfig, "--controllers=" + strings.Join(controllers, ","),
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000",
		// The default is a system folder, which the program would create.
		"--flex-volume-plugin-dir=" + c.path("volume-plugins"),
	}, flags...)...)
}

func (c *Cluster) startControllerManager(ctx context.Context) error {
	p, err := c.StartControllers(ctx, []string{
		"namespace-controller", "garbage-collector-controller", "resourcequota-controller",
		"clusterrole-aggregation-controller", "statefulset-controller", "deployment-controller", "replicaset-controller",
	})
	if err != nil {
		return err
	}
	return p.await(ctx, "aggregating roles", func(ctx context.Context) error {
		role, err := c.Client.RbacV1().ClusterRoles().Get(ctx, "admin", metav1.GetOptions{})
		if err == nil && len(role.Rules) == 0 {
			return errors.New("ClusterRole admin has no rules")
		}
		return err
	})
}

// writeCredentials writes the API server's input files, and makes the administrator's clients.
func (c *Cluster) writeCredentials(api netip.AddrPort) error {
	certificate, key, err := selfSigned()
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		"server.crt":  certificate,
		"server.key":  key,
		"signing.key": signingKey,
		"tokens.csv":  []byte(token + ",admin,admin,system:masters\n"),
		"audit.yaml":  []byte(auditPolicy),
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}
	c.Config = &rest.Config{
		Host:            "https://" + api.String(),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	if c.Dynamic, err = dynamic.NewForConfig(c.Config); err != nil {
		return err
	}
	c.Kubeconfig = c.path("admin.kubeconfig")
	return c.writeKubeconfig(c.Kubeconfig, token)
}

// selfSigned returns a serving certificate for loopback, and its key. client-go's helper makes an RSA key, with which
// handshakes take a twentieth of the API server's CPU time.
func selfSigned() (certificatePEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: loopback}, IPAddresses: []net.IP{net.ParseIP(loopback)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: certificate}), keyPEM, err
}

func (c *Cluster) writeKubeconfig(path, token string) error {
	const name = "hedgerow-test"
	config := clientcmdapi.NewConfig()
	config.Clusters[name] = &clientcmdapi.Cluster{Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	config.CurrentContext = name
	return clientcmd.WriteToFile(*config, path)
}

// freeAddresses returns n loopback addresses. It holds each until it has all, so that they differ.
func freeAddresses(n int) ([]netip.AddrPort, error) {
	var addresses []netip.AddrPort
	for range n {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer listener.Close()
		addresses = append(addresses, netip.MustParseAddrPort(listener.Addr().String()))
	}
	return addresses, nil
}
