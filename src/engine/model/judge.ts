/** Why a target would refuse a document, if it surely would. */
export type Judge = (body: string) => string | undefined
