package tools

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/prompts"
)

// Prompt is a task that a person can hand to their assistant.
type Prompt struct {
	Name        string           `json:"name"`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description"`
	Arguments   []PromptArgument `json:"arguments,omitempty"`
	Scope       api.Scope        `json:"-"`
	// Render writes the message. Every required argument is present.
	Render func(arguments map[string]string) string `json:"-"`
}

// PromptArgument is one argument of a Prompt.
type PromptArgument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required"`
}

// AddPrompt registers a prompt.
func (c *Catalog) AddPrompt(prompt Prompt) { c.prompts = append(c.prompts, prompt) }

// Prompts returns those that the context's caller may use.
func (c *Catalog) Prompts(ctx context.Context) []Prompt {
	return slices.DeleteFunc(
		append([]Prompt{}, c.prompts...),
		func(p Prompt) bool { return c.permit(ctx, p.Name, p.Scope) != nil },
	)
}

// RenderPrompt returns a prompt's message and description.
func (c *Catalog) RenderPrompt(
	ctx context.Context,
	name string,
	arguments map[string]string,
) (text, description string, err error) {
	i := slices.IndexFunc(c.prompts, func(p Prompt) bool { return p.Name == name })
	if i < 0 {
		return "", "", api.Errorf(api.InvalidArgument, "Unknown prompt: %s", api.Excerpt(name))
	}
	prompt := c.prompts[i]
	if err := c.permit(ctx, "the prompt "+name, prompt.Scope); err != nil {
		return "", "", err
	}
	for given := range arguments {
		if !slices.ContainsFunc(prompt.Arguments, func(a PromptArgument) bool { return a.Name == given }) {
			return "", "", api.Errorf(api.InvalidArgument, "the prompt %s has no argument %q", name, api.Excerpt(given))
		}
	}
	for _, argument := range prompt.Arguments {
		if argument.Required && arguments[argument.Name] == "" {
			return "", "", api.Errorf(api.InvalidArgument, "the prompt %s needs the argument %s", name, argument.Name)
		}
	}
	return prompt.Render(arguments), prompt.Description, nil
}

func (c *Catalog) addTaskPrompts() {
	for _, task := range prompts.Tasks {
		prompt := Prompt{
			Name:        task.Name,
			Title:       task.Title,
			Description: task.Description,
			Scope:       task.Scope,
			Render:      task.Render,
		}
		for _, argument := range task.Arguments {
			prompt.Arguments = append(
				prompt.Arguments,
				PromptArgument{Name: argument.Name, Description: argument.Description, Required: argument.Required},
			)
		}
		c.AddPrompt(prompt)
	}
}
