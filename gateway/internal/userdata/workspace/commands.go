package workspace

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
)

const (
	priorityVerb   = "SourcePriority"
	prioritySyntax = priorityVerb + " <feed> <Never|Low|Normal|High>"
)

// command is the one kind that a layout can carry.
type command struct {
	feed     string
	priority api.SourcePriority
}

func (c command) String() string { return fmt.Sprintf("%s %s %s", priorityVerb, c.feed, c.priority) }

// parse reads a command in any letter case.
func (svc *Service) parse(text string) (command, error) {
	words := strings.Fields(text)
	switch {
	case len(words) > 0 && strings.EqualFold(words[0], "ChartOddLots"):
		return command{}, api.Errorf(api.Unsupported,
			"ChartOddLots is not supported: the feeds build the bars, and decide whether to include odd lots")
	case len(words) != 3 || !strings.EqualFold(words[0], priorityVerb):
		return command{}, errors.New("the only command is " + prioritySyntax)
	}
	var names []string
	for _, source := range svc.Feeds.Feeds() {
		names = append(names, source.Name())
	}
	name, ok := match(words[1], names...)
	if !ok {
		return command{}, fmt.Errorf("no such feed is set up; there are %s", strings.Join(names, ", "))
	}
	priority, ok := match(words[2], api.NeverPriority, api.LowPriority, api.NormalPriority, api.HighPriority)
	if !ok {
		return command{}, errors.New("write " + prioritySyntax)
	}
	return command{name, priority}, nil
}

func match[Word ~string](word string, choices ...Word) (Word, bool) {
	if at := slices.IndexFunc(choices, func(choice Word) bool {
		return strings.EqualFold(string(choice), word)
	}); at >= 0 {
		return choices[at], true
	}
	return "", false
}

// checkCommands returns the commands in their canonical spelling, or the first error.
func (svc *Service) checkCommands(texts []string) ([]string, error) {
	checked := make([]string, len(texts))
	for i, text := range texts {
		parsed, err := svc.parse(text)
		if err != nil {
			code, path := api.InvalidArgument, fmt.Sprintf("commands[%d]", i)
			if api.HasCode(err, api.Unsupported) {
				code = api.Unsupported
			}
			return nil, api.Errorf(code, "%s is %q: %v. Nothing was changed", path, text, err).At(path)
		}
		checked[i] = parsed.String()
	}
	return checked, nil
}

// run applies commands that were valid when stored. One fails now only if its feed has gone.
func (svc *Service) run(texts []string, s *state, outcome *api.WorkspaceChange) {
	for _, text := range texts {
		parsed, err := svc.parse(text)
		if err != nil {
			outcome.Skipped = append(outcome.Skipped, text)
			continue
		}
		s.Priorities[parsed.feed] = parsed.priority
		outcome.Commands = append(outcome.Commands, text)
	}
}

// prioritiesTTL is how long another process's change of priority can go unseen. It saves a database read on each quote.
const prioritiesTTL = 100 * time.Millisecond

type cachedPriorities struct {
	sync.Mutex
	byFeed  map[string]api.SourcePriority
	until   time.Time
	failing bool
}

func (c *cachedPriorities) expire() {
	c.Lock()
	defer c.Unlock()
	c.until = time.Time{}
}

// Priorities returns the feeds' priorities, which the caller must not change. While the database
// cannot be read they stay as last seen, as prices need nothing else of it.
func (svc *Service) Priorities() map[string]api.SourcePriority {
	c := &svc.cached
	c.Lock()
	defer c.Unlock()
	if time.Now().Before(c.until) {
		return c.byFeed
	}
	s, err := svc.current()
	if err == nil {
		c.byFeed = s.Priorities
	} else if !c.failing {
		slog.Warn("the source priorities cannot be read", "error", err.Error())
	}
	c.until, c.failing = time.Now().Add(prioritiesTTL), err != nil
	return c.byFeed
}
