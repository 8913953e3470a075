package harness

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is one scrape. A histogram appears as its _bucket, _sum and _count series.
type Metrics []*model.Sample

// Metrics scrapes the daemon.
func (d *Daemon) Metrics(ctx context.Context) (Metrics, error) {
	text, err := d.Get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("parse /metrics: %w", err)
	}
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	if err != nil {
		return nil, fmt.Errorf("parse /metrics: %w", err)
	}
	return Metrics(samples), nil
}

// Revision gives the name that a config has in the state, the metrics and the commands.
func Revision(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:10] }

// Select returns the series of a name that have all the labels, each written key=value. They are sorted.
func (m Metrics) Select(name string, labels ...string) Metrics {
	labels = append([]string{model.MetricNameLabel + "=" + name}, labels...)
	selected := slices.DeleteFunc(slices.Clone(m), func(sample *model.Sample) bool {
		return slices.ContainsFunc(labels, func(label string) bool {
			key, value, _ := strings.Cut(label, "=")
			return string(sample.Metric[model.LabelName(key)]) != value
		})
	})
	sort.Sort(model.Samples(selected))
	return selected
}

// Sum adds up what Select returns. It is 0 where there is no such series.
func (m Metrics) Sum(name string, labels ...string) float64 {
	var sum float64
	for _, sample := range m.Select(name, labels...) {
		sum += float64(sample.Value)
	}
	return sum
}
