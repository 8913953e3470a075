{{- if .Values.monitoring.enabled -}}
  {{- range list "monitoring/servicemonitor.yaml" "monitoring/rules.yaml" -}}
    {{- range include "hedgerow.read" (list $ .) | fromJsonArray -}}
      {{- $_ := set .metadata "labels" ($.Values.monitoring.labels | default dict | deepCopy) -}}
      {{- include "hedgerow.write" (list $ .) -}}
    {{- end -}}
  {{- end -}}

  {{- with .Values.monitoring.serviceAccount -}}
    {{- $account := dict "kind" "ServiceAccount" "namespace" (dir .) "name" (base .) -}}
    {{- range include "hedgerow.read" (list $ "monitoring/rbac.yaml") | fromJsonArray -}}
      {{- if .subjects -}}
        {{- $_ := set . "subjects" (list $account) -}}
      {{- end -}}
      {{- include "hedgerow.write" (list $ .) -}}
    {{- end -}}
  {{- end -}}

  {{- $metadata := dict "name" "hedgerow-dashboard" "labels" (dict "grafana_dashboard" "1") -}}
  {{- $data := dict "hedgerow.json" (.Files.Get "files/monitoring/dashboard.json") -}}
  {{- $dashboard := dict "apiVersion" "v1" "kind" "ConfigMap" "metadata" $metadata "data" $data -}}
  {{- include "hedgerow.write" (list . $dashboard) -}}
{{- end -}}
