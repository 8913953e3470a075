{{- $configMap := include "hedgerow.read" (list . "config.yaml") | fromJsonArray | first -}}

{{- if kindIs "string" .Values.config -}}
  {{- /* The config is parsed only to be judged. What is written is its text. */ -}}
  {{- $parsed := fromYaml .Values.config -}}
  {{- if $parsed.Error -}}
    {{- fail (print "config is not a YAML map (" $parsed.Error "): pass a file with --set-file config=FILE") -}}
  {{- end -}}
  {{- if ne (toString $parsed.version) "1" -}}
    {{- fail "config must say `version: 1`: correct it, and try it with `hedgerow check FILE`" -}}
  {{- end -}}
  {{- $_ := set $configMap.data "config.yaml" .Values.config -}}
{{- else -}}
  {{- /* Helm removes a key that the last revision had and this one lacks, so the live text is carried over. */ -}}
  {{- $live := lookup "v1" "ConfigMap" .Release.Namespace $configMap.metadata.name -}}
  {{- $_ := merge $configMap.data (pick ($live.data | default dict) "config.yaml") -}}
{{- end -}}

{{- include "hedgerow.write" (list . $configMap) -}}
