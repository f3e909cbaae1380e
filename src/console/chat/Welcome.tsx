import { ModelHint } from './ModelHint.tsx'

const STARTERS = [
  'Book me a cab from MG Road to the airport',
  'Order a pizza from Dominos',
  'I want to buy an iPhone 15',
]

export function Welcome({ lacksModel, onPick }: { lacksModel: boolean; onPick(sentence: string): void }) {
  return (
    <div className="chat-welcome">
      <h2>What would you like?</h2>
      <p>Book a ride, a meal or goods over Beckn. Nothing is ordered until you confirm.</p>
      <div className="form-actions">
        {STARTERS.map((starter) => (
          <button key={starter} type="button" onClick={() => onPick(starter)}>
            {starter}
          </button>
        ))}
      </div>
      {lacksModel ? <ModelHint /> : <p>Or ask the assistant, which can run workflows for you.</p>}
    </div>
  )
}
