{{/*
files/ is a copy of what kustomize reads, made by copy-files.sh. These templates do to those objects what a
kustomization would.
*/}}

{{/* Takes (list $ PATH), and gives the objects in files/PATH as a JSON array. */}}
{{- define "hedgerow.read" -}}
  {{- $path := print "files/" (last .) -}}
  {{- $text := (first .).Files.Get $path | required (print $path " is missing: run copy-files.sh") -}}
  {{- $objects := list -}}
  {{- range regexSplit "(?m)^---\\s*$" $text -1 -}}
    {{- $object := fromYaml . -}}
    {{- if not $object.kind -}}
      {{- fail (print $path " has a document that is no object. " $object.Error) -}}
    {{- end -}}
    {{- $objects = append $objects $object -}}
  {{- end -}}
  {{- toJson $objects -}}
{{- end -}}

{{/* Takes (list $ OBJECT), and writes the object with hedgerow's label, in the release's namespace. */}}
{{- define "hedgerow.write" -}}
  {{- $namespace := (first .).Release.Namespace -}}
  {{- $object := last . -}}
  {{- $_ := mergeOverwrite $object.metadata (dict "labels" (dict "app.kubernetes.io/name" "hedgerow")) -}}
  {{- if not (regexMatch "^(ClusterRole|ValidatingAdmissionPolicy)(Binding)?$" $object.kind) -}}
    {{- $_ := set $object.metadata "namespace" $namespace -}}
  {{- end -}}
  {{- with dig "spec" "paramRef" nil $object -}}
    {{- $_ := set . "namespace" $namespace -}}
  {{- end -}}
  {{- range $object.subjects -}}
    {{- if and (eq .kind "ServiceAccount") (eq .name "hedgerow") -}}
      {{- $_ := set . "namespace" $namespace -}}
    {{- end -}}
  {{- end }}
---
{{ toYaml $object }}
{{ end -}}

{{/* Takes (list $ PATH), and writes each object in files/PATH. */}}
{{- define "hedgerow.file" -}}
  {{- range include "hedgerow.read" . | fromJsonArray -}}
    {{- include "hedgerow.write" (list (first $) .) -}}
  {{- end -}}
{{- end -}}

{{/* Takes (list $ FOLDER), and writes the resources that its kustomization lists. */}}
{{- define "hedgerow.folder" -}}
  {{- $kustomization := include "hedgerow.read" (list (first .) (print (last .) "/kustomization.yaml")) -}}
  {{- range (fromJsonArray $kustomization | first).resources -}}
    {{- include "hedgerow.file" (list (first $) (print (last $) "/" .)) -}}
  {{- end -}}
{{- end -}}
