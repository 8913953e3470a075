{{- range include "hedgerow.read" (list . "rbac.yaml") | fromJsonArray -}}
  {{- range .rules -}}
    {{- if has "bind" .verbs -}}
      {{- $_ := set . "resourceNames" (concat .resourceNames ($.Values.bindableRoles | default list) | uniq) -}}
    {{- end -}}
  {{- end -}}
  {{- include "hedgerow.write" (list $ .) -}}
{{- end -}}

{{- include "hedgerow.file" (list . "viewer.yaml") -}}

{{- /* Each value is named after its component. */ -}}
{{- range $component, $value := pick .Values "restart" "workloads" "backstop" "rancher" -}}
  {{- if $value.enabled -}}
    {{- include "hedgerow.folder" (list $ (print "components/" $component)) -}}
  {{- end -}}
{{- end -}}

{{- if .Values.copies -}}
  {{- range include "hedgerow.read" (list . "components/copies/rbac.yaml") | fromJsonArray -}}
    {{- if eq .kind "ClusterRole" -}}
      {{- $_ := set . "rules" $.Values.copies -}}
    {{- end -}}
    {{- include "hedgerow.write" (list $ .) -}}
  {{- end -}}
{{- end -}}
