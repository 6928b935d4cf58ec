package store

import "github.com/tickside/tickside/api"

// Fitting counts the leading items that fit a reply to a model beside an envelope
// of that many bytes. It is at least one, if there is one.
func Fitting[Item any](items []Item, envelopeBytes int) int {
	room := api.ModelResultBytes - envelopeBytes
	for i, item := range items {
		if room -= len(Document(item)) + 1; room < 0 {
			return max(i, 1)
		}
	}
	return len(items)
}
