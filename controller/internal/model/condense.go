package model

import (
	"crypto/sha256"
	"encoding/json"
	"math/big"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const digestKey = "digest"

// Condense replaces the spec of a custom object by a digest, which SameContent takes for it. A pod setting has a copy
// in every user space, and a decoded one takes ten times its text.
func Condense(obj *unstructured.Unstructured) {
	obj.Object["spec"] = map[string]any{digestKey: Content(obj)}
}

// Condensed reports whether an object's spec is a digest. No decoded object holds a json.Number, so none is forged.
func Condensed(obj Object) bool {
	_, ok := storedDigest(obj)
	return ok
}

func storedDigest(obj Object) (sum json.Number, ok bool) {
	if custom, isCustom := obj.(*unstructured.Unstructured); isCustom {
		spec, _ := custom.Object["spec"].(map[string]any)
		sum, ok = spec[digestKey].(json.Number)
	}
	return sum, ok
}

// Content gives a digest of the fields of a custom object that hedgerow decides. Only Cilium's policies have specs.
func Content(obj *unstructured.Unstructured) json.Number {
	if sum, ok := storedDigest(obj); ok {
		return sum
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(undefaulted([]any{obj.Object["spec"], obj.Object["specs"]})) // It is all JSON values.
	return json.Number(new(big.Int).SetBytes(hash.Sum(nil)).String())
}
