package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/terminal"
)

// A digest fits Telegram's and ntfy's 4,096 bytes, and Discord's ten lines to a message.
const (
	digestEvents  = 8
	mostLineBytes = 420
)

// messageOf is the text for one event, or a digest of several. Each line starts with our own words, and holds no
// line break, so an agent's note cannot pass for another event.
func messageOf(events []api.Event) string {
	if len(events) == 1 {
		return lineOf(events[0])
	}
	counts := map[api.EventType]int{}
	for _, event := range events {
		counts[event.Type]++
	}
	var totals []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		totals = append(totals, fmt.Sprintf("%s %d", kind, counts[kind]))
	}
	lines := []string{fmt.Sprintf("%d events (%s):", len(events), strings.Join(totals, ", "))}
	for _, event := range mostUrgent(events) {
		lines = append(lines, lineOf(event))
	}
	if left := len(events) - digestEvents; left > 0 {
		lines = append(lines, fmt.Sprintf("And %d more; get_events since %d lists them all.", left, events[0].ID-1))
	}
	return strings.Join(lines, "\n")
}

// mostUrgent picks the events that a digest shows, in their order. A storm of alerts or fills never hides a halt.
func mostUrgent(events []api.Event) []api.Event {
	rank := func(event api.Event) int {
		switch {
		case event.Type == api.HaltEvent:
			return 0
		case event.Type == api.AlertEvent:
			return 2
		case needsPerson(event):
			return 1
		}
		return 3
	}
	picked := slices.Clone(events)
	slices.SortStableFunc(picked, func(a, b api.Event) int { return cmp.Compare(rank(a), rank(b)) })
	picked = picked[:min(len(picked), digestEvents)]
	slices.SortFunc(picked, func(a, b api.Event) int { return cmp.Compare(a.ID, b.ID) })
	return picked
}

func lineOf(event api.Event) string {
	text := string(event.Type)
	if event.AccountKey != "" {
		text += fmt.Sprintf(", %s account %s", event.Mode, event.AccountKey)
	}
	text += ": " + event.Message
	if event.Reason != "" {
		text += " Reason: " + event.Reason
	}
	if len(text) > mostLineBytes {
		text = strings.ToValidUTF8(text[:mostLineBytes], "") + "…"
	}
	return fmt.Sprintf("%s (%s, event %d)", terminal.Line(text), event.Time.UTC().Format("2 Jan 15:04 UTC"), event.ID)
}
