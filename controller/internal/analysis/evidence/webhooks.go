package evidence

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The kinds of Evidence that the API server calls a Service.
const (
	KindWebhook    = "Webhook"
	KindAPIService = "APIService"
)

// An apiExtension has the fields with which a webhook configuration, a CRD or an APIService names its Services.
type apiExtension struct {
	metav1.ObjectMeta `json:"metadata"`
	Webhooks          []webhook `json:"webhooks"`
	Spec              struct {
		Service    *calledService `json:"service"`
		Conversion struct {
			Webhook webhook `json:"webhook"`
		} `json:"conversion"`
	} `json:"spec"`
}

type webhook struct {
	ClientConfig struct {
		Service *calledService `json:"service"`
	} `json:"clientConfig"`
}

type calledService struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Port      int32  `json:"port"`
}

// webhooks shows that the API server calls the Services of admission webhooks, conversion webhooks and APIServices.
type webhooks struct{}

func (webhooks) kinds() []schema.GroupKind {
	return []schema.GroupKind{
		{Group: "apiregistration.k8s.io", Kind: "APIService"},
		{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
		{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"},
		{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"},
	}
}

func (w webhooks) find(f *finder) {
	for _, kind := range w.kinds() {
		for _, obj := range decode[apiExtension](f, kind) {
			call := func(evidence string, service *calledService) {
				if service == nil {
					return
				}
				port := cmp.Or(service.Port, 443)
				detail := fmt.Sprintf("Service %s on port %d, the backend of %s %s", service.Name, port, kind.Kind, obj.Name)
				to := backend{namespace: service.Namespace, name: service.Name, port: intstr.FromInt32(port)}
				f.needBackend([]Party{apiServer()}, to, Evidence{evidence, detail})
			}
			call(KindAPIService, obj.Spec.Service)
			for _, hook := range append(obj.Webhooks, obj.Spec.Conversion.Webhook) {
				call(KindWebhook, hook.ClientConfig.Service)
			}
		}
	}
}
