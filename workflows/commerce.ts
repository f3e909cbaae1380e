import { markPrechecked } from '../src/catalog/prechecked.ts'
import becknStep from './beckn_step.yaml'
import food from './food.yaml'
import mobility from './mobility.yaml'
import becknRequest from './protocols/beckn_request.yaml'
import becknSearch from './protocols/beckn_search.yaml'
import geocode from './protocols/geocode.yaml'
import retail from './retail.yaml'

/** What `rondo/commerce` brings. */
export const commerceDefinitions = markPrechecked({
  workflows: [becknStep, food, mobility, retail],
  manifests: [becknRequest, becknSearch, geocode],
  roles: [],
})
