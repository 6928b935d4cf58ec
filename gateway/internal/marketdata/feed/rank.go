package feed

import (
	"slices"

	"github.com/tickside/tickside/api"
)

// Ranked returns a view of a finished chain that asks its feeds by priority, and within one in the
// chain's order. The chain itself is not affected. A feed with no priority is Normal.
func (c *Chain) Ranked(priorities func() map[string]api.SourcePriority) *Chain {
	return &Chain{feeds: c.feeds, out: c.out, priorities: priorities}
}

var ranks = map[api.SourcePriority]int{api.HighPriority: -1, api.LowPriority: 1}

// inOrder returns the feeds to ask, and the names of those that are never to be.
func (c *Chain) inOrder() (asked []Feed, barred []string) {
	if c.priorities == nil {
		return c.feeds, nil
	}
	priorities := c.priorities()
	if len(priorities) == 0 {
		return c.feeds, nil
	}
	for _, feed := range c.feeds {
		if priorities[feed.Name()] == api.NeverPriority {
			barred = append(barred, feed.Name())
		} else {
			asked = append(asked, feed)
		}
	}
	slices.SortStableFunc(asked, func(a, b Feed) int {
		return ranks[priorities[a.Name()]] - ranks[priorities[b.Name()]]
	})
	return asked, barred
}
