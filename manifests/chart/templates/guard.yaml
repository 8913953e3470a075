{{- if .Values.guard.enabled -}}
  {{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version -}}
    {{- fail "the guard needs Kubernetes 1.30 or later: upgrade the cluster, or unset guard.enabled" -}}
  {{- end -}}
  {{- include "hedgerow.folder" (list . "guard") -}}
{{- end -}}

{{- /* Each opt-in is named after its component. */ -}}
{{- range $optIn, $wanted := omit .Values.guard "enabled" -}}
  {{- if and $wanted (not $.Values.guard.enabled) -}}
    {{- fail (print "guard." $optIn " relies on the rest of the guard: set guard.enabled too") -}}
  {{- else if and $wanted (eq $optIn "requireTenant") -}}
    {{- /* It refuses the names that the config excludes. */ -}}
    {{- $cluster := (fromYaml ($.Values.config | default "")).cluster | default dict -}}
    {{- range include "hedgerow.read" (list $ "guard/components/require-tenant/policy.yaml") | fromJsonArray -}}
      {{- if and .spec.variables (kindIs "map" $cluster) (kindIs "slice" $cluster.exclude) -}}
        {{- $_ := set (first .spec.variables) "expression" (toJson $cluster.exclude) -}}
      {{- end -}}
      {{- include "hedgerow.write" (list $ .) -}}
    {{- end -}}
  {{- else if $wanted -}}
    {{- include "hedgerow.folder" (list $ (print "guard/components/" (kebabcase $optIn))) -}}
  {{- end -}}
{{- end -}}
