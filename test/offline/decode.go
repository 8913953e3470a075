//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
)

// decode is the yardstick: it reads the manifests into typed objects with Kubernetes's own libraries, and keeps them.
func decode(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var objects []runtime.Object
	decoder := scheme.Codecs.UniversalDeserializer()
	for _, entry := range entries {
		if entry.Name() == "config.yaml" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		for reader := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
			document, err := reader.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return fmt.Errorf("%s: %w", entry.Name(), err)
			}
			obj, _, err := decoder.Decode(document, nil, nil)
			if runtime.IsNotRegisteredError(err) {
				obj, _, err = decoder.Decode(document, nil, &unstructured.Unstructured{})
			}
			if err != nil {
				return fmt.Errorf("%s: %w", entry.Name(), err)
			}
			objects = append(objects, obj)
		}
	}
	fmt.Println(len(objects), "objects")
	return nil
}
