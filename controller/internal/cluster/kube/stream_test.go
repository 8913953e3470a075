package kube

import (
	"bufio"
	"bytes"
	"io"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// encodedLists gives a list as the API server sends it, by media type.
func encodedLists(t testing.TB, subjects int) (*rbacv1.RoleBindingList, map[string][]byte) {
	t.Helper()
	list := &rbacv1.RoleBindingList{ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: "more"}}
	for _, name := range []string{"a", "b", "c"} {
		list.Items = append(list.Items,
			rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Name: name}, Subjects: make([]rbacv1.Subject, subjects)})
	}
	encoded := map[string][]byte{}
	for _, media := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), media)
		text, err := runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, rbacv1.SchemeGroupVersion), list)
		if err != nil {
			t.Fatal(err)
		}
		encoded[media] = text
	}
	return list, encoded
}

func decodeList(body io.Reader, visit func(resource.Object)) (*rbacv1.RoleBindingList, error) {
	list := &rbacv1.RoleBindingList{}
	decoder := &listDecoder{client: &Client{}, kind: resource.RoleBinding, visit: func(obj resource.Object) error {
		visit(obj)
		list.Items = append(list.Items, *obj.(*rbacv1.RoleBinding))
		return nil
	}}
	err := decoder.decode(bufio.NewReader(body))
	list.ListMeta = decoder.meta
	return list, err
}

func TestListIsDecodedOneObjectAtATime(t *testing.T) {
	want, encoded := encodedLists(t, 2000)
	for media, text := range encoded {
		body := bytes.NewReader(text)
		got, err := decodeList(body, func(obj resource.Object) {
			if obj.GetName() == "a" && body.Len() == 0 {
				t.Errorf("%s: all was read before the first object was given", media)
			}
		})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%.500s", media, err, diff)
		}
	}
}

func TestListThatIsCutOffIsNoShorterList(t *testing.T) {
	want, encoded := encodedLists(t, 1)
	for media, text := range encoded {
		for end := range text {
			got, err := decodeList(bytes.NewReader(text[:end]), func(resource.Object) {})
			if err == nil && !cmp.Equal(want, got) {
				t.Errorf("%s: the first %d of %d bytes give %d objects", media, end, len(text), len(got.Items))
			}
		}
	}
}

func FuzzList(f *testing.F) {
	_, encoded := encodedLists(f, 1)
	for _, text := range encoded {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if got, _ := decodeList(bytes.NewReader(text), func(resource.Object) {}); len(got.Items) > len(text) {
			t.Errorf("%d bytes give %d objects", len(text), len(got.Items))
		}
	})
}
