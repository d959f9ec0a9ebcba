package enforce

import "github.com/branch-guard/branch-guard/enforce/internal/review"

type (
	// ReviewRequest is one permission request of an agent.
	ReviewRequest = review.Request
	// ReviewHost gives a Reviewer the sessions and models of the agent's host.
	ReviewHost = review.Host
	// ReviewModels is the part of a ReviewHost that calls models.
	ReviewModels = review.Models
	// ReviewModel names a model of one of the user's providers.
	ReviewModel = review.Model
	// ReviewQuestion is a multiple-choice question for a decision model.
	ReviewQuestion = review.Question
	// ReviewAnswer is a decision model's reply.
	ReviewAnswer = review.Answer
	// ReviewProbability is the weight of one choice in a ReviewAnswer.
	ReviewProbability = review.Probability
	// ReviewMessage is one item of a session's history.
	ReviewMessage = review.Message
	// ReviewStatus is how review stands for one session.
	ReviewStatus = review.Status
	// ReviewPreview is what review makes of a request before any model is called.
	ReviewPreview = review.Preview
	// ReviewTrial is how the models did on one sample of the evaluation.
	ReviewTrial = review.Trial
)

// The kinds of ReviewMessage.
const (
	// MessagePrompt was sent to the agent: by a person in a root session, by the parent agent in any other.
	MessagePrompt = review.Prompt
	// MessageAnswer is a person's answer to the agent's question.
	MessageAnswer = review.UserAnswer
	// MessageSummary replaces history that was compacted.
	MessageSummary = review.Summary
	// MessageSkill is a skill that was selected or loaded.
	MessageSkill = review.Skill
	// MessageToolCall is a call that the agent made.
	MessageToolCall = review.ToolCall
)

// ReviewOutcome is the final answer to a permission request.
type ReviewOutcome struct {
	// Effect is never weaker than Policy's. It is weaker than the host's only if a classifier allowed what the host would ask about.
	Effect Effect
	// Message explains an ask or a denial. When it is empty, the host's own should stand.
	Message string
	// Policy is the verdict of branch policy alone.
	Policy Verdict
}

// CodeIdentity returns the resource that stands for source code in an "execute" request: "sha256:" and the hash in hex.
func CodeIdentity(source string) string { return review.CodeIdentity(source) }
