package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxStages is far more than a rollout has use for. Each stage lists the workloads of those before it again.
const maxStages = 20

// Rollout is the section of that name. It governs the move from its own config to the next one.
type Rollout struct {
	// Stages are those that were written. One more follows them, for whoever is in none.
	Stages    []Stage   `yaml:"stages"`
	OnFailure OnFailure `yaml:"onFailure"`

	// named holds the stage of each tenant that one names.
	named map[string]int
}

// Stage is a set of tenants that get a new config together.
type Stage struct {
	Tenants []string `yaml:"tenants,omitempty"`
	// Percent counts from the first stage on, so it includes the tenants of those before.
	Percent int  `yaml:"percent,omitempty"`
	Soak    Soak `yaml:"soak"`
}

// Soak is how long a stage is watched once it has converged.
type Soak time.Duration

// Manual is the soak that lasts until someone promotes the stage.
const Manual Soak = -1

// String gives the soak as a config has it.
func (s Soak) String() string {
	if s == Manual {
		return "manual"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(s).String())
}

// OnFailure says what happens when a stage fails.
type OnFailure string

// The values of rollout.onFailure.
const (
	Halt OnFailure = "halt"
	Undo OnFailure = "undo"
)

// Last gives the number of the stage that takes whoever is in no other. Stages count from 1.
func (r Rollout) Last() int { return len(r.Stages) + 1 }

// Soak gives that of a stage. The last has none.
func (r Rollout) Soak(stage int) Soak {
	if stage < 1 || stage > len(r.Stages) {
		return 0
	}
	return r.Stages[stage-1].Soak
}

// StageOf gives the stage that takes a tenant. A stage that names it goes before any percentage.
func (r Rollout) StageOf(tenant string) int {
	if stage, named := r.named[tenant]; named {
		return stage
	}
	// A rollout that is under way rests on this hash, so every later release must keep it.
	sum := sha256.Sum256([]byte(tenant))
	place := int(binary.BigEndian.Uint32(sum[:]) % 100)
	if i := slices.IndexFunc(r.Stages, func(s Stage) bool { return place < s.Percent }); i >= 0 && tenant != "" {
		return i + 1
	}
	return r.Last()
}

// StageOf gives the stage in which a namespace moves from this config to the next. With no tenant label, it goes with
// the tenant that lists it.
func (c *Config) StageOf(next *Config, namespace, tenantLabel string) int {
	return c.Rollout.StageOf(cmp.Or(tenantLabel, c.Listed[namespace], next.Listed[namespace]))
}

// Stages reports whether the move from this config, which may be nil, to the next one is made in stages.
func (c *Config) Stages(next *Config) bool {
	if c == nil || len(c.Rollout.Stages) == 0 {
		return false
	}
	rest := *next
	rest.Rollout = c.Rollout
	return !reflect.DeepEqual(c, &rest)
}

func readRollout(v value) Rollout {
	o := v.object("stages", "onFailure")
	r := Rollout{OnFailure: oneOf(o.get("onFailure"), Halt, Halt, Undo), named: map[string]int{}}
	items := o.get("stages").items()
	switch {
	case len(items) > maxStages:
		o.get("stages").fail("has %d stages, and at most %d are allowed; give a stage more tenants", len(items), maxStages)
		return r
	case len(items) == 0 && r.OnFailure == Undo && !o.malformed:
		o.get("onFailure").fail("has no effect, since only a stage can fail; add stages, or remove the key")
	}
	least := 0
	for _, item := range items {
		stage := r.readStage(item, least)
		r.Stages, least = append(r.Stages, stage), max(least, stage.Percent)
	}
	return r
}

// readStage reads the one after r.Stages. least is the percentage that those have reached.
func (r Rollout) readStage(v value, least int) Stage {
	o := v.object("tenants", "percent", "soak")
	if !o.get("tenants").present() && !o.get("percent").present() && !o.malformed {
		o.fail("takes no tenant; add tenants or percent")
	}
	stage := Stage{Percent: o.get("percent").percent(least), Soak: o.get("soak").soak()}
	for _, item := range o.get("tenants").nonEmptyItems("name the tenants, or remove the key") {
		switch name := item.name(labelName("tenant name")); {
		case name == "" || r.named[name] == r.Last():
		case r.named[name] != 0:
			item.fail("%s is also in rollout.stages[%d]; a tenant moves once, so remove it from one",
				quoted(name), r.named[name]-1)
		default:
			r.named[name], stage.Tenants = r.Last(), append(stage.Tenants, name)
			v.report.references = append(v.report.references, reference{path: item.path, tenant: name})
		}
	}
	return stage
}

func (v value) percent(least int) int {
	const want = "a whole number from 1 to 100"
	text, ok := v.text(want)
	percent, err := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(text, "%")))
	switch {
	case !ok:
	case err != nil || percent < 1 || percent > 100:
		v.mismatch(want)
	case percent < least:
		v.fail("%d is below the %d of an earlier stage; a percentage includes the stages before, so write %d or more",
			percent, least, least)
	default:
		return percent
	}
	return 0
}

func (v value) soak() Soak {
	const want = "a duration such as 90s, 10m or 24h, or manual"
	text, ok := v.text(want)
	duration, err := time.ParseDuration(text)
	switch {
	case !ok:
	case v.isKeyword(Manual.String()):
		return Manual
	case err != nil || duration < 0:
		v.mismatch(want)
	default:
		return Soak(duration)
	}
	return 0
}
