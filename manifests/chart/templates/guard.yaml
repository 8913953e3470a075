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
  {{- else if $wanted -}}
    {{- include "hedgerow.folder" (list $ (print "guard/components/" (kebabcase $optIn))) -}}
  {{- end -}}
{{- end -}}
