package plan

import (
	"fmt"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// reportMistakes explains each label and annotation that was not understood. A wrong annotation freezes nothing, so it
// is only a warning.
func (p *planner) reportMistakes() {
	for _, mistake := range p.Intent.Mistakes {
		p.Problems = append(p.Problems, model.Problem{
			Feature: mistake.Feature, Reason: model.InvalidLabel, Message: explain(mistake), Warning: mistake.Annotation,
		})
	}
}

func explain(m labels.Mistake) string {
	what, effect := "label", "none of this feature's objects is removed until it is corrected"
	if m.Annotation {
		what, effect = "annotation", "correct or remove it"
	} else if m.UnknownKey {
		effect = "nothing is removed from this namespace until it is corrected or removed"
	}
	value := quote.Clip(m.Value, 100)
	switch {
	case m.UnknownKey:
		nearest, _ := spell.Nearest(m.Key, m.Valid)
		return fmt.Sprintf("the %s %s is unknown (the nearest is %s); %s", what, m.Key, nearest, effect)
	case m.Key == labels.OpenUntil:
		return fmt.Sprintf("the annotation %s is %q, which is not a time such as 2030-01-31T18:00:00Z, "+
			"so nothing is opened; %s", m.Key, value, effect)
	case len(m.Valid) == 0:
		return fmt.Sprintf("the label %s is empty, and needs a name; %s", m.Key, effect)
	default:
		return fmt.Sprintf("the %s %s is %q%s, and must be one of %s; %s",
			what, m.Key, value, spell.Hint(m.Value, m.Valid), strings.Join(m.Valid, ", "), effect)
	}
}
