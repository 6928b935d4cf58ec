package analysis

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// size is at least what a value takes in a reply.
func size(value any) int {
	encoded, _ := json.Marshal(value) // the models hold nothing that fails to encode
	return len(encoded)
}

const cutMark = "…[cut]"

// clip cuts text to at most so many bytes and a mark.
func clip(text string, most int) string {
	if len(text) <= most+len(cutMark) {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + cutMark
}

// list is one of a Dossier's lists, with what matters most first.
type list struct {
	tool     string // that gives it whole
	bytes    func() int
	dropLast func()
}

func listOf[Item any](tool string, items *[]Item) list {
	return list{tool, func() int { return size(*items) * min(len(*items), 1) }, func() {
		*items = (*items)[:len(*items)-1]
	}}
}

// itemsOf also replaces the part's own note, whose count and next date hold only for the list as it came.
func itemsOf(tool string, items *[]api.Item, reading *api.Reading) list {
	l := listOf(tool, items)
	drop := l.dropLast
	l.dropLast = func() {
		drop()
		reading.Truncated = "These are only the newest; call " + tool + " for more."
	}
	return l
}

// trimEvidence drops the last entry of the largest list until the whole is small enough for a model.
func trimEvidence(d *api.Dossier) {
	var lists []list
	if d.News != nil {
		lists = append(lists, itemsOf(api.GatherNewsData.Name, &d.News.Items, &d.News.Reading),
			listOf(api.GatherNewsData.Name, &d.News.Problems))
	}
	if d.Social != nil {
		lists = append(lists, itemsOf(api.GatherSocialData.Name, &d.Social.Posts, &d.Social.Reading),
			listOf(api.GatherSocialData.Name, &d.Social.Problems))
	}
	if f, tool := d.Fundamentals, api.GatherFundamentalsData.Name; f != nil {
		lists = append(lists, listOf(tool, &f.Years), listOf(tool, &f.Quarters), listOf(tool, &f.Notes))
	}
	if d.Lessons != nil {
		lists = append(lists, listOf(api.RecallAgentMemories.Name, &d.Lessons.Memories))
	}
	var cut []string
	for len(lists) > 0 && size(d) >= api.ModelResultBytes {
		largest := slices.MaxFunc(lists, func(a, b list) int { return cmp.Compare(a.bytes(), b.bytes()) })
		if largest.bytes() == 0 {
			return
		}
		largest.dropLast()
		if !slices.Contains(cut, largest.tool) {
			cut = append(cut, largest.tool)
			d.Truncated = "Lists were cut to keep the reply small; for more, call " + strings.Join(cut, ", ") + "."
		}
	}
}

// trimDebate shortens the debate's longest texts until the analysis is small enough for a model.
func trimDebate(a *api.Analysis) {
	debate := &a.Debate
	texts := []*string{&debate.Reason}
	for i := range debate.Opinions {
		texts = append(texts, &debate.Opinions[i].Text)
	}
	for i := range debate.Missing {
		texts = append(texts, &debate.Missing[i].Reason)
	}
	if debate.Decision != nil {
		texts = append(texts, &debate.Decision.Reason)
	}
	for most := api.ModelReplyBytes / 2; most > 0 && size(a) >= api.ModelReplyBytes; most = most * 9 / 10 {
		for _, text := range texts {
			*text = clip(*text, most)
		}
	}
}
